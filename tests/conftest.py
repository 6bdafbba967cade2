import pytest

from tests.support.home import scratch_home
from tests.support.sshd import Sshd


@pytest.fixture(scope="session", autouse=True)
def scratch_state(tmp_path_factory):
    """A test that has no `home` still writes audit records, which must not reach the real log."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def home():
    """A scratch HOME with its XDG directories, set in the environment. Masters started under it end with the test."""
    with scratch_home() as path:
        yield path


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    """A real sshd on loopback that takes the key `sshd.key_path`. `sshd.trust(home)` makes its host key known."""
    with Sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server
