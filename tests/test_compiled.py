import os

from ssh_guard import compiled
from ssh_guard.xdg import state_directory


def test_an_installation_that_cannot_be_written_keeps_its_tables_with_the_user(home, monkeypatch):
    monkeypatch.setattr(compiled, "DIRECTORY", str(home / "missing/package/__pycache__"))
    builds = []

    def build():
        builds.append(1)
        return {"a": 1}

    assert [compiled.load("table", [__file__], build) for _ in range(2)] == [{"a": 1}] * 2
    assert len(builds) == 1
    assert os.stat(state_directory()).st_mode & 0o777 == 0o700
