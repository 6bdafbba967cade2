from contextlib import ExitStack
from itertools import count

import pytest

from tests.support.sshd import Sshd
from tests.transport.client import Client


@pytest.fixture
def client(home, sshd):
    sshd.trust(home)
    return Client(home, sshd)


@pytest.fixture
def serve(home, tmp_path):
    """Starts a server of the test's own, and returns a client for it."""
    numbers = count()
    with ExitStack() as stack:

        def start(known=True, **settings):
            server = stack.enter_context(Sshd(tmp_path / f"server{next(numbers)}", **settings))
            if known:
                server.trust(home)
            return Client(home, server)

        yield start
