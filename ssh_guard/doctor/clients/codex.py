"""Codex skips a hook in silence until a person has trusted both the project and that very definition."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ssh_guard.doctor.clients.switches import untrusted, value_at
from ssh_guard.doctor.finding import Finding, ok, problem, reinstall, warning
from ssh_guard.install import mcp_entry
from ssh_guard.install.clients import CODEX
from ssh_guard.install.settings_file import SettingsFile


def check(project: Path, scope: Path | None) -> Iterator[Finding]:
    paths = (CODEX.mcp_path(None), CODEX.mcp_path(project))
    layers = {path: mcp_entry.read_toml(path, path.read_bytes() if path.exists() else b"") for path in paths}
    own = layers[paths[0]]
    for path, content in layers.items():
        if value_at(content, "features", "hooks") is False:
            yield problem(CODEX.name, f"{path} turns features.hooks off, so no hook runs", "Remove that setting.")
    root = next((directory for directory in (project, *project.parents) if (directory / ".git").exists()), project)
    levels = [value_at(own, "projects", str(directory.resolve()), "trust_level") for directory in (project, root)]
    if scope and next(filter(None, levels), None) != "trusted":
        yield untrusted(CODEX, project)
    key, digest = hook_identity(scope)
    state = value_at(own, "hooks", "state", key)
    if value_at(state, "enabled") is False:
        yield problem(CODEX.name, "the hook is switched off", "Switch it on with /hooks in Codex.")
    elif value_at(state, "trusted_hash") != digest:
        yield problem(CODEX.name, "Codex does not trust this hook, so it skips it", "Trust it with /hooks in Codex.")
    else:
        yield ok(CODEX.name, "Codex trusts the hook")
    if not any(value_at(content, "mcp_servers", mcp_entry.NAME) for content in layers.values()):
        message = "Codex's sandbox has no network, so the helper cannot connect from it, and there is no MCP server"
        yield warning(CODEX.name, message, f"{reinstall(scope, CODEX.name)} --mcp")


def hook_identity(scope: Path | None) -> tuple[str, str]:
    """The key and the digest under which Codex keeps its trust in our entry, which must be this version's."""
    path = CODEX.hook_path(scope)
    (ours,) = CODEX.settings()["hooks"]["PreToolUse"]
    position = SettingsFile(path).content["hooks"]["PreToolUse"].index(ours)
    definition: dict[str, Any] = ours | {"event_name": "pre_tool_use", "hooks": [ours["hooks"][0] | {"async": False}]}
    text = json.dumps(definition, sort_keys=True, separators=(",", ":"))
    return f"{path}:pre_tool_use:{position}:0", f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
