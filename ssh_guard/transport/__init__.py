"""The system's OpenSSH: shared connections, host keys, running a script, an interactive shell.

A warm call loads `session`, `channel`, `launcher`, `control`, `deadline`, `endpoint` and `errors`, which import next
to nothing. The other modules are loaded when there is signing in to do.
"""
