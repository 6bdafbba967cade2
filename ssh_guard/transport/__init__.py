"""The system's OpenSSH: shared connections, host keys, running a script, an interactive shell.

A warm call loads `session` and what that imports at its top, which is next to nothing. The other modules are loaded
when there is signing in to do.
"""
