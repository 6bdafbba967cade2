"""The tools `sql` and `sql_write`. What the action does is tested with it; here, that the door passes it on."""

import pytest

from tests.sql.conftest import ORIGINAL, only
from tests.support.mcp import connected, over_stdio

pytestmark = pytest.mark.heavy


@only("postgres")
def test_one_tool_only_reads_and_the_other_writes_and_restores(site):
    delete = "DELETE FROM items WHERE id = 1"
    with connected(over_stdio(site.guard.project)) as call:
        result = call("sql", host="ro", statement="SELECT id, NULL AS a, '' AS a FROM items ORDER BY id", limit=1)
        assert (result["columns"], result["rows"], result["truncated"]) == (["id", "a", "a"], [["1", None, ""]], True)
        assert call("sql", host="ro", statement="SELECT 1 WHERE false")["row_count"] == 0
        assert call("sql", host="ro", statement="SELECT repeat('x', 30000) FROM items")["row_count"] == 2
        assert "sql_write" in call("sql", host="rw", statement=delete)["hint"]
        assert call("sql_write", host="ro", statement=delete)["error_kind"] == "refused"
        assert "bolt" in call("sql_write", host="ask", statement=delete)["plan"]["sample"]
        assert "`allow_full_table`" in call("sql_write", host="rw", statement="DELETE FROM items")["hint"]
        assert call("sql_write", host="rw")["error_kind"] == "usage"
        assert site.items() == ORIGINAL
        written = call("sql_write", host="rw", statement=delete)
        assert (written["rows_affected"], site.items()) == (1, ORIGINAL[1:])
        call("sql_write", host="rw", restore=written["backup"]["id"])
        assert site.items() == ORIGINAL
