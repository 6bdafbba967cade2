"""A throwaway home, so that a test or benchmark neither reads nor changes the user's own files."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def scratch_home():
    """Point HOME and the XDG directories at a new directory, and end the masters that were started under it."""
    # Under /tmp, since a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="sg-", dir="/tmp") as name, mock.patch.dict(os.environ):
        root = Path(name).resolve()
        home, runtime = root / "home", root / "run"
        home.mkdir()
        runtime.mkdir(mode=0o700)
        os.environ.pop("SSH_AUTH_SOCK", None)
        os.environ.update(
            HOME=str(home),
            XDG_CACHE_HOME=str(home / ".cache"),
            XDG_CONFIG_HOME=str(home / ".config"),
            XDG_DATA_HOME=str(home / ".local/share"),
            XDG_STATE_HOME=str(home / ".local/state"),
            XDG_RUNTIME_DIR=str(runtime),
            # The desktop's keyring is not under HOME.
            PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
        )
        try:
            yield home
        finally:
            for path in runtime.glob("ssh-guard/*"):
                if path.is_socket():
                    command = ["ssh", "-F", "none", "-S", path, "-O", "exit", "master"]
                    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
