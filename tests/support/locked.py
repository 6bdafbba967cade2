"""A server that can be locked. Its authorized_keys is in its own scratch home."""

import os
import re
from pathlib import Path

from tests.support.sshd import Sshd, public_key

NO_SYSLOG = "\n[ ! -e /dev/log ] || mount --bind /dev/null /dev/log\n"


class LockableSshd(Sshd):
    """Needs `has_private_accounts`: the ForceCommand of any other test server would win over a key's own command."""

    def __init__(self, directory, *, config="", **settings):
        self.keys = Path(directory, "home/.ssh/authorized_keys")
        super().__init__(directory, config=f'{config}\nAuthorizedKeysFile "{self.keys}"', **settings)

    def authorize(self, key_path):
        self.keys.parent.mkdir(mode=0o700, exist_ok=True)
        with self.keys.open("a") as keys:
            keys.write(public_key(key_path) + "\n")

    @property
    def policy(self):
        return next(self.home.glob(".ssh/ssh-guard/*/policy.toml"))

    def _namespace_setup(self):
        return super()._namespace_setup() + NO_SYSLOG


def locked_key(host_file):
    return os.path.expanduser(re.search("SSH_LOCKED_KEY=(.+)", Path(host_file).read_text())[1])
