import pytest

from ssh_guard.gate.masking import own


@pytest.fixture(autouse=True)
def no_own_secrets(monkeypatch):
    monkeypatch.setattr(own, "_known", set())
    monkeypatch.setattr(own, "_watched", {})
