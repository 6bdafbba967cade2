"""Many hosts: real OpenSSH servers, on a loopback address for each."""

from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.sshd import Sshd, public_key

# sshd listens on at most 16 addresses, and 127.0.0.1 is one.
_ADDRESSES_A_SERVER = 15


class _Listener(Sshd):
    def __init__(self, directory, addresses, **options):
        super().__init__(directory, **options)
        self.addresses = addresses

    @property
    def known_hosts_line(self):
        return "".join(f"[{address}]:{self.port} {public_key(self.host_key_path)}\n" for address in self.addresses)

    def _configuration(self):
        listening = "".join(f"ListenAddress {address}:{self.port}\n" for address in self.addresses)
        return listening + super()._configuration()


@contextmanager
def fleet_of(count, directory, home, **options):
    """Yields an (address, server) for each host. One key signs in to all, and `home` knows their host keys."""
    addresses = [f"127.0.1.{number + 1}" for number in range(count)]
    with ExitStack() as stack:
        hosts = []
        for start in range(0, count, _ADDRESSES_A_SERVER):
            server = _Listener(Path(directory, str(start)), addresses[start : start + _ADDRESSES_A_SERVER], **options)
            if hosts:
                server.key_path = hosts[0][1].key_path
                server.authorize(server.key_path)
            stack.enter_context(server).trust(home)
            hosts += [(address, server) for address in server.addresses]
        yield hosts
