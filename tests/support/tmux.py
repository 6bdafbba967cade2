"""A person's terminal: one pane of a tmux server of its own."""

import os
import subprocess
import tempfile

from tests.support.waiting import eventually


class Pane:
    def __init__(self, command, directory, *, columns=80, rows=24):
        self._socket = os.path.join(tempfile.mkdtemp(dir=os.environ["XDG_RUNTIME_DIR"]), "tmux")
        size = ["-x", str(columns), "-y", str(rows)]
        self.tmux("-f", os.devnull, "-u", "new-session", "-d", *size, "-c", directory, *command)
        self.tmux("set", "-g", "escape-time", "0")

    def tmux(self, *arguments):
        return subprocess.check_output(["tmux", "-S", self._socket, *map(str, arguments)], text=True)

    def fact(self, name):
        return self.tmux("display", "-p", f"#{{{name}}}").strip()

    def text(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200")

    def expect(self, text):
        eventually(lambda: text in self.text(), self.text)

    def expect_last(self, text):
        eventually(lambda: self.text().rstrip().endswith(text), self.text)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.press("-l", "--", text)

    def enter(self, line):
        self.type(line)
        self.press("Enter")

    def close(self):
        subprocess.run(["tmux", "-S", self._socket, "kill-server"], capture_output=True)
