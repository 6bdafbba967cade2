"""The system's OpenSSH: shared connections, host keys, running a script, an interactive shell.

A warm call loads only `endpoint`, `errors`, `deadline`, `control`, `launcher` and `session`, which import next to
nothing. The other modules are loaded when there is signing in to do.
"""
