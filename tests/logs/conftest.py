import pytest

from ssh_guard.actions.logs import LogsRequest, Query, read_logs


@pytest.fixture
def ask(guard, web):
    def ask(source, host="web", **options):
        return read_logs(LogsRequest(host, Query(str(source), **options), str(guard.project)))

    return ask


@pytest.fixture
def log(tmp_path):
    def log(content, name="app.log"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return log
