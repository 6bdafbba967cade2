"""The guard's files in a project. Each step tells what it changed, and nothing if all was in place."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ssh_guard.config.atomic import write_file
from ssh_guard.config.paths import project_hosts_directory
from ssh_guard.install import gitignore, scripts
from ssh_guard.install.clients import HOOK_SCRIPT, Client
from ssh_guard.install.files import PACKAGE, shipped

HELPER = "ssh/connect.sh"
_TEMPLATE = "_template.env"


def add_files(project: Path, client: Client) -> Iterator[str]:
    yield from gitignore.add(project / ".gitignore")
    yield from scripts.place(project / HELPER, (PACKAGE / "install/connect.sh").read_bytes())
    yield from scripts.place(project / client.hook_path, shipped(HOOK_SCRIPT))
    template = Path(project_hosts_directory(str(project)), _TEMPLATE)
    if not os.path.lexists(template):
        write_file(template, shipped(f"hosts/{_TEMPLATE}"), 0o644)
        yield f"wrote {template}"


def remove_files(project: Path, client: Client) -> Iterator[str]:
    """Host files stay, and stay ignored by git."""
    yield from scripts.remove(project / HELPER)
    yield from scripts.remove(project / client.hook_path)
    hosts = Path(project_hosts_directory(str(project)))
    template = hosts / _TEMPLATE
    if template.is_file() and template.read_bytes() == shipped(f"hosts/{_TEMPLATE}"):
        template.unlink()
        yield f"removed {template}"
    if not any(hosts.glob("*.env")):
        yield from gitignore.remove(project / ".gitignore")
    for path in (template.relative_to(project), Path(client.hook_path)):
        for directory in path.parents[:-1]:
            with suppress(OSError):  # It holds something else.
                (project / directory).rmdir()
