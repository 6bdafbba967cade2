"""Add our entries to a client's settings, or take them out, and leave all the others as they are."""

from typing import Any

from ssh_guard.config.errors import ConfigError
from ssh_guard.install.clients import is_our_command
from ssh_guard.install.settings_file import LEFT_ALONE, SettingsFile


def registered(file: SettingsFile, ours: dict[str, Any]) -> dict[str, Any]:
    def merge(theirs: Any, addition: Any, where: str) -> Any:
        if isinstance(addition, int):  # The format's version.
            return theirs
        if type(theirs) is not type(addition):
            kind = "an object" if isinstance(addition, dict) else "a list"
            raise ConfigError(f"in {file.path}, {where.lstrip('.')} must be {kind}", LEFT_ALONE)
        if isinstance(addition, dict):
            return theirs | {
                key: merge(theirs[key], value, f"{where}.{key}") if key in theirs else value
                for key, value in addition.items()
            }
        # An entry of another version gives way to this one.
        kept = [part for item in theirs for part in ([item] if item in addition else _without_hook(item))]
        return kept + [item for item in addition if item not in kept]

    content: dict[str, Any] = merge(file.content, ours, "")
    return content


def unregistered(file: SettingsFile, settings: dict[str, Any]) -> dict[str, Any]:
    def subtract(theirs: Any, ours: Any) -> Any:
        if type(theirs) is not type(ours) or not isinstance(ours, dict | list):
            return theirs
        if isinstance(ours, list):
            return [part for item in theirs if item not in ours for part in _without_hook(item)]
        rest = {key: subtract(value, ours[key]) if key in ours else value for key, value in theirs.items()}
        return {key: value for key, value in rest.items() if value or value == theirs[key]}

    content: dict[str, Any] = subtract(file.content, settings)
    return {} if list(content) == ["version"] else content


def _without_hook(entry: Any) -> list[Any]:
    """What is left of an entry without our hook, which the user may have grouped with their own."""
    hooks = entry.get("hooks") if isinstance(entry, dict) else None
    if not hooks or not isinstance(hooks, list):
        return [] if _is_ours(entry) else [entry]
    others = [hook for hook in hooks if not _is_ours(hook)]
    return [entry | {"hooks": others}] if others else []


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and is_our_command([hook.get("command"), hook.get("bash")])
