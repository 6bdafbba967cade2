import pytest

from ssh_guard.gate.masking import own
from tests.support.databases import mariadb as mariadb
from tests.support.databases import postgres as postgres


@pytest.fixture(autouse=True)
def no_own_secrets(monkeypatch):
    monkeypatch.setattr(own, "_known", set())
    monkeypatch.setattr(own, "_watched", {})
