"""A person's machine and their servers in one throwaway namespace, where an example can harm and reach nothing."""

import subprocess
import sys
from pathlib import Path

from tests.docs.pages import REPOSITORY
from tests.support.cli import Terminal
from tests.support.namespace import ENVIRONMENT, Namespace

PASSWORD = "correct-horse-7"
_PATIENCE_SECONDS = 120
_VARIABLES = ENVIRONMENT | {
    "PATH": "/opt/bin:/usr/sbin:/usr/bin",
    "SHELL": "/bin/bash",
    "TERM": "xterm",
    "XDG_RUNTIME_DIR": "/run/user",
    "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
    # For world.sh and the scenes.
    "PASSWORD": PASSWORD,
    "PYTHON": sys.executable,
    "REPOSITORY": str(REPOSITORY),
}


class World(Namespace):
    """Each command starts in `directory`."""

    def __init__(self):
        needed = {REPOSITORY, Path(sys.prefix), Path(sys.base_prefix)}
        system = Path("/usr")
        super().__init__(shared=[path for path in needed - {system} if {*needed, system}.isdisjoint(path.parents)])
        self.directory = "/root/my-project"
        self._terminals = []

    def __enter__(self):
        super().__enter__()
        try:
            done = self.run("sh", "-e", input=Path(__file__).with_name("world.sh").read_text(), env=_VARIABLES)
            assert done.returncode == 0, done.stderr
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        for terminal in self._terminals:
            terminal.close()
        super().__exit__(*exception)

    def agent(self, line, stdin=""):
        """With no terminal and a client's marker. Returns the status, and both streams as one."""
        streams = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "input": stdin}
        done = self.run(*self._shell(line, CLAUDECODE="1"), timeout=_PATIENCE_SECONDS, **streams)
        return done.returncode, done.stdout

    def person(self, line):
        # Terminal adds the words that start the guard; after `bash -c LINE` they are unused arguments.
        self._terminals.append(Terminal([], "/", ["/usr/bin/env", *self.command(*self._shell(line))]))
        return self._terminals[-1]

    def _shell(self, line, **extra):
        variables = [f"{name}={value}" for name, value in (_VARIABLES | extra).items()]
        return ["env", "-i", f"--chdir={self.directory}", *variables, "bash", "-e", "-o", "pipefail", "-c", line]
