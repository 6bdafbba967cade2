"""One module for each client: whether it would load and call the hook."""

from ssh_guard.doctor.clients import claude

CHECKS = [claude.check]
