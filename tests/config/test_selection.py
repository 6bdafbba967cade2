import pytest

from ssh_guard.config.hosts import Hosts
from ssh_guard.config.selection import select

FILES = {
    "db": "SSH_GROUPS=data\nSSH_TAGS=role=db,region=eu\nSSH_ENVIRONMENT=Prod",
    "web1": "SSH_GROUPS=Web,edge\nSSH_TAGS=role=web,region=eu\nSSH_ALIASES=www",
    "web2": "SSH_GROUPS=web\nSSH_TAGS=role=web,canary",
    "broken": "SSH_PORT=x",
}


@pytest.fixture
def hosts(tmp_path):
    (tmp_path / "ssh/hosts").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / f"ssh/hosts/{name}.env").write_text(f"SSH_HOST=a\n{text}\n")
    return Hosts(str(tmp_path))


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ({}, "db web1 web2"),
        ({"groups": ["web"]}, "web1 web2"),
        ({"groups": ["edge,data"]}, "db web1"),
        ({"groups": ["we"]}, ""),
        ({"tags": ["region"]}, "db web1"),
        ({"tags": ["role=web", "region=eu"]}, "web1"),
        ({"groups": ["web"], "tags": ["canary"]}, "web2"),
        ({"environments": ["prod"]}, "db"),
        ({"names": ["web2,www", "web1"]}, "web2 web1"),
        *[({kind: [""]}, "") for kind in ("names", "groups", "tags", "environments")],
    ],
)
def test_selectors(hosts, selector, names):
    assert [host.name for host in select(hosts, **selector).hosts] == names.split()


def test_what_cannot_be_read_is_reported(hosts):
    assert list(select(hosts, groups=["web"]).broken) == ["broken"]
    assert list(select(hosts, names=["db", "typo"]).broken) == ["typo"]
