"""A scratch directory in which a real shell can start nothing but stub programs that record their arguments."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field

from ssh_guard.shell.tree import Command

SHELLS = {"bash": ["bash", "--norc", "-O", "extglob"], "dash": ["dash"], "ash": ["busybox", "ash"]}
RECORD = 'printf "%s\\0" "${0##*/}" "$@" "$input" END-OF-CALL >>"$LOG"\n'
STUBS = {
    "say": RECORD + 'printf "%s\\n" "said $1"',
    "fail": RECORD + "exit 1",
    "hear": 'while IFS= read -r line; do input="$input$line|"; done\n' + RECORD,
    "canary": RECORD,
}
FILES = ("ab", "ac", "b c")
VARIABLES = {"v": "a b*", "w": "/x/ab.c", "e": "", "n": "3"}


@dataclass
class Outcome:
    calls: list
    stdout: bytes
    succeeded: bool
    files: dict
    stderr: bytes = field(compare=False)

    @property
    def programs(self):
        return {call[0] for call in self.calls}


class Stage:
    def __init__(self, root):
        self.programs, self.home, self.log = root / "bin", root / "home", root / "log"
        self.programs.mkdir()
        for name, body in STUBS.items():
            (self.programs / name).write_text(f"#!/bin/sh\n{body}\n")
            (self.programs / name).chmod(0o755)

    def run(self, script, shell="bash"):
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()
        for name in FILES:
            (self.home / name).touch()
        self.log.write_bytes(b"")
        program, *options = SHELLS[shell]
        assert shutil.which(program), f"{program} is not installed"
        environment = {"PATH": self.programs, "HOME": self.home, "LOG": self.log, "LC_ALL": "C.UTF-8", **VARIABLES}
        everyone_gone, still_running = os.pipe()
        done = subprocess.run(
            [shutil.which(program), *options, "-c", "--", script, "name", "p 1", "p2"],
            cwd=self.home,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
            pass_fds=[still_running],
        )
        os.close(still_running)
        os.read(everyone_gone, 1)  # Waits for whatever the script left in the background.
        os.close(everyone_gone)
        records = os.fsdecode(self.log.read_bytes()).split("\0END-OF-CALL\0")[:-1]
        # The stages of a pipeline start in any order.
        calls = sorted(record.split("\0") for record in records)
        files = {path.name: path.read_bytes() for path in self.home.iterdir()}
        return Outcome(calls, done.stdout, done.returncode == 0, files, done.stderr)

    def arguments(self, words, shell="bash"):
        """What a program gets when `words` are written after its name."""
        [[_, *arguments, _]] = self.run(f"canary {words}", shell).calls
        return arguments


def programs_in(tree):
    return {node.words[0].text for node in tree.walk() if isinstance(node, Command) and node.words}
