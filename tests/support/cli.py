"""`ssh-guard`, as an agent runs it and as a person does."""

import json
import os
import pty
import select
import subprocess
import sys
import time

from ssh_guard.agent_commands import CLIENT_MARKERS

GUARD = [sys.executable, "-m", "ssh_guard"]
PATIENCE_SECONDS = 60
# Run in the child itself, since `preexec_fn` is not safe beside pytest's threads.
ON_TERMINAL = [sys.executable, "-c", "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"]
# As ON_TERMINAL, but it makes the terminal, and passes stdin and stdout through.
THROUGH_TERMINAL = [
    sys.executable,
    "-c",
    "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
]


class Terminal:
    """The guard with a controlling terminal, as a person runs it."""

    def __init__(self, arguments, directory, launcher=()):
        self.screen = ""
        self._read_up_to = 0
        self._descriptor, child = pty.openpty()
        self.process = subprocess.Popen([*ON_TERMINAL, *launcher, *GUARD, *arguments], cwd=directory, stdin=child)
        os.close(child)

    def expect(self, text):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in self.screen[self._read_up_to :]:
            assert self._read(deadline), f"{text!r} never appeared in:\n{self.screen}"
        self._read_up_to = self.screen.index(text, self._read_up_to) + len(text)

    def type(self, line):
        os.write(self._descriptor, f"{line}\n".encode())

    def answer(self, question, line):
        self.expect(question)
        self.type(line)

    def status(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._read(deadline):
            pass
        return self.process.wait(PATIENCE_SECONDS)

    def close(self):
        os.close(self._descriptor)
        self.process.kill()
        self.process.wait()

    def _read(self, deadline):
        if not select.select([self._descriptor], [], [], max(0, deadline - time.monotonic()))[0]:
            return False
        try:
            data = os.read(self._descriptor, 4096)
        except OSError:  # Linux reports the end of a terminal as an error.
            return False
        self.screen += data.decode(errors="replace")
        return bool(data)


class Guard:
    """`ssh-guard` in a project. Calling it runs it with no terminal, as an agent does."""

    def __init__(self, project):
        self.project = project
        self.program = GUARD
        self.terminals = []
        (project / "ssh/hosts").mkdir(parents=True)

    def add_host(self, name, text):
        (self.project / f"ssh/hosts/{name}.env").write_text(text)

    def __call__(self, *arguments, stdin=b""):
        options = {"cwd": self.project, "capture_output": True, "start_new_session": True, "timeout": PATIENCE_SECONDS}
        return subprocess.run([*self.program, *arguments], input=stdin, **options)

    def start(self, *arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*self.program, *arguments], cwd=self.project, start_new_session=True, **pipes)

    def run_json(self, *arguments):
        done = self("run", "--json", *arguments)
        return done.returncode, json.loads(done.stdout)

    def at_terminal(self, *arguments, launcher=()):
        self.terminals.append(Terminal(arguments, self.project, launcher))
        return self.terminals[-1]


def as_person(project, *arguments):
    """`ssh-guard` with a terminal, and no client's marker."""
    environment = {name: value for name, value in os.environ.items() if name not in CLIENT_MARKERS}
    command = [*THROUGH_TERMINAL, *GUARD, *map(str, arguments)]
    return subprocess.run(command, cwd=project, env=environment, input="", capture_output=True, text=True, timeout=120)
