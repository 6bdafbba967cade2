"""The archive's own program. It runs on the server, with the person's access, and puts a lock in place or removes it.

python3 -IS ARCHIVE lock DIRECTORY AUTHORIZED_KEYS PUBLIC_KEY LINE
python3 -IS ARCHIVE unlock DIRECTORY AUTHORIZED_KEYS PUBLIC_KEY
"""

from __future__ import annotations

import compileall
import fcntl
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from ssh_guard.atomic import make_directory, write_file
from ssh_guard.enforce.authorized_keys import set_line

START = "code/ssh_guard/enforce/start.py"
POLICY = "policy.toml"
_KEYS_FILE = "authorized-keys-path"
# Builds each table with the server's Python, whose own format they have.
_WARM_UP = """import sys; sys.path.append(sys.argv[1])
from ssh_guard.readonly.classify import classify
assert classify("cat /etc/hostname | wc -l; sqlite3 x 'select 1'").verdict == "read"
"""


def main() -> None:
    archive, verb, place, keys, public_key, *line = sys.argv
    directory = Path(place)
    os.umask(0o077)
    try:
        make_directory(str(directory.parent))
        fcntl.flock(os.open(directory.parent, os.O_RDONLY), fcntl.LOCK_EX)
        record = directory / _KEYS_FILE
        earlier = os.fsdecode(record.read_bytes()) if record.exists() else ""
        keys_path = Path(keys or earlier or ".ssh/authorized_keys").absolute()
        if verb == "lock":
            _unpack(archive, directory)
            if earlier and Path(earlier) != keys_path:
                set_line(Path(earlier), public_key, None)
            write_file(record, os.fsencode(keys_path))
            backup = set_line(keys_path, public_key, line[0])
        else:
            backup = set_line(keys_path, public_key, None)
            shutil.rmtree(directory, ignore_errors=True)
    except (OSError, zipfile.BadZipFile) as error:
        sys.exit(str(error))
    print(backup or "")


def _unpack(archive: str, directory: Path) -> None:
    """The code that is in use is replaced only by code that has been seen to work."""
    code, new, old = directory / "code", directory / "new", directory / "old"
    for leftover in new, old:
        shutil.rmtree(leftover, ignore_errors=True)
    with zipfile.ZipFile(archive) as contents:
        contents.extractall(new)
    # The libraries are compiled as far as the trial imports them.
    compileall.compile_dir(str(new / "ssh_guard"), quiet=2)
    trial = subprocess.run([sys.executable, "-IS", "-c", _WARM_UP, str(new)], capture_output=True, text=True)
    if trial.returncode:
        shutil.rmtree(new)
        raise OSError(f"the guard does not run with {sys.executable}: {trial.stderr.strip()[-300:]}")
    os.replace(new / POLICY, directory / POLICY)
    if code.exists():
        code.rename(old)
    new.rename(code)
    shutil.rmtree(old, ignore_errors=True)
