"""The built-in topics are runbooks in `topics/`. Any other topic is one of the user's or the project's."""

from __future__ import annotations

import os

from ssh_guard import compiled

BUILT_IN = ("system", "network", "docker", "nginx")
DEFAULT = "system"


def commands_of(topic: str, values: dict[str, str], project: str | None) -> dict[str, str]:
    """Each section's name, and its command. Raises `ConfigError` and `NotAllowed`."""
    if topic not in BUILT_IN:
        return _users_own(topic, values, project)
    if values:
        from ssh_guard.config.errors import ConfigError

        raise ConfigError(f"the topic {topic} has no parameters")
    path = os.path.join(os.path.dirname(__file__), "topics", f"{topic}.md")

    def build() -> dict[str, str]:
        from ssh_guard.actions.runbooks.reading import read

        return {step.name: step.command for step in read(topic, path).steps}

    return compiled.load(f"topic-{topic}", [path], build)


def _users_own(topic: str, given: dict[str, str], project: str | None) -> dict[str, str]:
    from ssh_guard.actions.runbooks import library
    from ssh_guard.actions.runbooks.binding import Template, values_for
    from ssh_guard.config.errors import ConfigError
    from ssh_guard.shell.parse import parse
    from ssh_guard.shell.render import render

    known = library.files(project)
    if topic not in known:
        raise ConfigError(f"there is no topic {topic[:80]!r}", f"The topics are: {', '.join((*BUILT_IN, *known))}.")
    runbook = library.load(topic, project)
    if any(step.confirm for step in runbook.steps):
        raise ConfigError(f"{topic} has a step to confirm, so it is no topic", "Run it as a runbook.")
    values = values_for(runbook, given)
    # Written out anew, so that no comment or here-document reaches into the next section.
    return {step.name: render(parse(Template(runbook, step).bind(values))) for step in runbook.steps}
