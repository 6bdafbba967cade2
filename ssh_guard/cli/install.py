"""`ssh-guard install` and `ssh-guard uninstall`."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ssh_guard.cli import output
from ssh_guard.config.errors import ConfigError
from ssh_guard.config.paths import find_project
from ssh_guard.install import project as project_files
from ssh_guard.install import registration, user
from ssh_guard.install.clients import CLAUDE_CODE
from ssh_guard.install.settings_file import SettingsFile

Project = Annotated[
    Path | None,
    typer.Argument(exists=True, file_okay=False, resolve_path=True, help="The project's directory. Default: this one."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_NEXT_STEPS = """\
Add a host, in the project:
  cp ssh/hosts/_template.env ssh/hosts/web.env    (then fill it in)
  ssh-guard host trust web
  ./ssh/connect.sh web uptime"""


def install(
    project: Project = None,
    register: Annotated[bool, typer.Option("--register", help="Merge the settings into the client's file.")] = False,
    print_settings: Annotated[
        bool, typer.Option("--print-settings", help="Only print the client's settings; change nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Put the helper, the hook and a host template into a project."""
    client = CLAUDE_CODE
    settings = client.settings()
    if print_settings:
        if register:
            raise typer.BadParameter("--print-settings changes nothing, so it does not go with --register")
        _show_text(json.dumps(settings, indent=2))
        return
    with _file_errors():
        project = project or Path.cwd()
        if register and project == Path.home().resolve():
            reason = f"{project / client.settings_path} counts for all your projects, but the hook is for one"
            raise ConfigError(reason, "Name a project: ssh-guard install PROJECT --register")
        changes = _tell(user.record(), as_json) + _tell(project_files.add_files(project, client), as_json)
        settings_path = project / client.settings_path
        if register:
            file = SettingsFile(settings_path)
            changes += _tell(file.save(registration.registered(file, client)), as_json)
        user.warm_up(project)
        active = _has_hook(settings_path)
    if as_json:
        report = {"project": str(project), "changes": changes, "registered": active, "settings": settings}
        output.show_json(report)
        return
    if active:
        _show_text(f"\nThe hook is registered. Start {client.title} in {project}, not in a subfolder.")
    else:
        _show_text(f"\nThe hook is NOT active yet. Run this again with --register, or add this to {settings_path}:\n")
        _show_text(json.dumps(settings, indent=2))
    for paragraph in filter(None, [user.path_advice(), _NEXT_STEPS]):
        _show_text(f"\n{paragraph}")


def uninstall(
    project: Project = None,
    program: Annotated[bool, typer.Option("--self", help="Also remove the program, for all your projects.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take the helper, the hook and its settings out of a project. Host files stay."""
    client = CLAUDE_CODE
    with _file_errors():
        project = project or Path(find_project() or os.getcwd())
        # The settings go first: were they to fail, they would name a hook that is gone.
        file = SettingsFile(project / client.settings_path)
        changes = _tell(file.save(registration.unregistered(file, client)), as_json)
        changes += _tell(project_files.remove_files(project, client), as_json)
        if program:
            changes += _tell(user.remove(), as_json)
    if as_json:
        output.show_json({"project": str(project), "changes": changes})
    elif not changes:
        output.show(f"ssh-guard is not installed in {project}.")


def _has_hook(path: Path) -> bool:
    try:
        file = SettingsFile(path)
        complete = registration.registered(file, CLAUDE_CODE) == file.content
    except ConfigError as error:
        output.say(error.reason)
        return False
    if file.content.get("disableAllHooks"):
        output.say(f"{path} sets disableAllHooks, so the hook will not run", "Remove that setting.")
    return complete


def _show_text(text: str) -> None:
    for line in text.split("\n"):
        output.show(line)


def _tell(changes: Iterable[str], quiet: bool) -> list[str]:
    """Show each change as it is made, so that a later failure hides none."""
    told = []
    for change in changes:
        told.append(change)
        if not quiet:
            output.show(change)
    return told


@contextmanager
def _file_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ConfigError(f"{error.filename or 'a file'}: {error.strerror}") from None
