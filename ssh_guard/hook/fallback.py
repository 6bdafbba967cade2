"""The decision when there is no better one: block what mentions SSH or the guard, and let other work go on."""

from __future__ import annotations

from ssh_guard.hook.block import Block, helper_hint

# Not read from the tables, since a damaged table is one of the reasons to be here.
_SETTINGS = (".claude/settings", ".codex/hooks", ".codex/config", ".gemini/settings", ".cursor/hooks", "mcp.json")
_FRAGMENTS = ("ssh", "sftp", "connect.sh", "--allow-write", "paramiko", "ansible", *_SETTINGS)
_WORDS = ("scp", "pscp", "rsync", "mosh", "pdsh", "pdcp", "clush", "plink", "dbclient", "tsh", "fab", "kamal")
_LETTERS = bytes(range(97, 123)).rjust(123).ljust(256)  # Turns all else into spaces.


def mentions_ssh(text: str) -> bool:
    data = text.encode(errors="replace").lower()
    bare = data.translate(None, b"'\"\\")
    if any(fragment.encode() in bare for fragment in _FRAGMENTS):
        return True
    if not (candidates := [word for word in _WORDS if word.encode() in bare]):
        return False
    # In a raw payload, a word may follow the `\n` or `\t` of JSON.
    spaced = b" %b %b " % (bare, data.replace(b"\\n", b" ").replace(b"\\t", b" "))
    words = spaced.translate(_LETTERS)
    return any(f" {word} ".encode() in words for word in candidates)


def without_remarks(payload: bytes) -> str:
    """A payload that cannot be read, less its description and the client's paths, which run nothing."""
    import re

    keys = rb'"(?:cwd|workspace_cwd|transcript_path|workspace_roots|description)"'
    return re.sub(keys + rb'\s*:[\s\[]*"(?:[^"\\]|\\.){0,4096}"', b"", payload).decode(errors="replace")


def undecided(text: str, cause: str) -> Block | None:
    if not mentions_ssh(text):
        return None
    return Block(
        f"this call mentions SSH or the guard, and could not be checked ({cause})",
        f"If it does not use SSH, correct it or split it into simpler calls.\n{helper_hint()}",
    )
