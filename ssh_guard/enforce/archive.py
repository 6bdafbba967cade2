"""The one file that a server is sent. It holds only source, since bytecode and tables suit one version of Python."""

from __future__ import annotations

import io
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from ssh_guard.enforce.contents import PACKAGE, own_files, sources_in
from ssh_guard.enforce.placing import POLICY

# Each library, and its name on the server. A Python that has a tomllib of its own finds that one first.
_LIBRARIES = {"bashlex": "bashlex", "sqlglot": "sqlglot", "tomli": "tomllib"}
_MAIN = "from ssh_guard.enforce.placing import main\n\nmain()\n"


def pack(policy: str) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr("__main__.py", _MAIN)
        archive.writestr(POLICY, policy)
        for name in own_files():
            archive.write(f"{PACKAGE}/{name}", f"ssh_guard/{name}")
        for library, name_there in _LIBRARIES.items():
            installed = distribution(library)
            directory = Path(str(installed.locate_file(library)))
            for name in sources_in(str(directory)):
                archive.write(directory / name, f"{name_there}/{name}")
            for file in installed.files or ():
                if file.name.startswith("LICENSE"):
                    archive.writestr(f"{name_there}/{file.name}", file.read_binary())
    return packed.getvalue()
