"""One adapter for each client. Only the one in use is imported."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ssh_guard.hook.clients.adapter import Adapter


def adapter_for(registered_as: str, payload: object) -> Adapter:
    """Copilot and Cursor also run the hooks of Claude Code's settings, with their own tools and replies."""
    name = "claude" if registered_as == "claude-code" else registered_as
    if name == "claude" and isinstance(payload, dict):
        if "cursor_version" in payload:
            name = "cursor"
        elif "timestamp" in payload and "COPILOT_PROJECT_DIR" in os.environ:
            name = "copilot"
    adapter: Adapter = __import__(f"{__name__}.{name}", fromlist=["Client"]).Client(payload)
    return adapter
