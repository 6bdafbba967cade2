"""The guard's files in a project. Each step tells what it changed, and nothing if all was in place."""

import os
from collections.abc import Iterator
from pathlib import Path

from ssh_guard.atomic import write_file
from ssh_guard.config.paths import project_hosts_directory
from ssh_guard.install import gitignore, scripts
from ssh_guard.install.files import PACKAGE, remove_empty_parents, shipped

HELPER = "ssh/connect.sh"
_TEMPLATE = "_template.env"


def add_files(project: Path) -> Iterator[str]:
    yield from gitignore.add(project / ".gitignore")
    yield from scripts.place(project / HELPER, (PACKAGE / "install/connect.sh").read_bytes())
    template = Path(project_hosts_directory(str(project)), _TEMPLATE)
    if not os.path.lexists(template):
        write_file(template, shipped(f"hosts/{_TEMPLATE}"), 0o644)
        yield f"wrote {template}"


def remove_files(project: Path) -> Iterator[str]:
    """Host files stay, and stay ignored by git."""
    yield from scripts.remove(project / HELPER)
    hosts = Path(project_hosts_directory(str(project)))
    template = hosts / _TEMPLATE
    if template.is_file() and template.read_bytes() == shipped(f"hosts/{_TEMPLATE}"):
        template.unlink()
        yield f"removed {template}"
    if not any(hosts.glob("*.env")):
        yield from gitignore.remove(project / ".gitignore")
    remove_empty_parents(template, project)
