"""The same terminal through the MCP server."""

from tests.support.mcp import connected, over_stdio


def test_the_tools(office, person, server):
    with connected(over_stdio(office.project)) as call:
        assert [each["host"] for each in call("terminal_view", show="status")["terminals"]] == ["web"]
        assert call("terminal_execute", command="echo hi", terminal=1)["stdout"] == "hi\n"
        assert call("terminal_view", show="scrollback", lines=3)["text"] == "hi\n\nremote>"
        assert call("terminal_execute", command="touch made")["error_kind"] == "refused"
        assert call("terminal_input", text="ls", press=["Enter"])["reason"] == "the person has the keyboard"


def test_a_server_for_other_hosts_sees_no_terminal(office, person, server):
    office.add_host(server, "db")
    with connected(over_stdio(office.project, "--hosts", "db")) as call:
        assert call("terminal_view", terminal="1")["reason"] == "no terminal is shared"
