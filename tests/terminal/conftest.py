import json
import os
import shlex
import subprocess

import pytest

from tests.support.cli import GUARD
from tests.support.needs import need
from tests.support.sshd import Sshd, can_serve_terminals
from tests.support.tmux import Pane
from tests.support.waiting import eventually

PROMPT = "remote>"
START_UP_FILES = {
    ".bash_profile": f"PS1='{PROMPT} '\n",
    ".bashrc": f"PS1='{PROMPT} '\n",
    ".zshrc": f"PS1='{PROMPT} '; HISTFILE=~/.zsh_history; SAVEHIST=99\n",
    ".config/fish/config.fish": f"set fish_greeting; function fish_prompt; echo -n '{PROMPT} '; end\n",
    ".local/share/fish/generated_completions/.keep": "",
}


def furnish(home):
    for name, text in START_UP_FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


class Person(Pane):
    """They run `share` from a plain sh, which restores nothing by itself, and says when the modes are back."""

    def __init__(self, project, guard, arguments):
        share = shlex.join([*guard, "share", *arguments])
        script = f"""before=$(stty -g); sh -c 'echo $$ >pid; exec "$@"' sh {share}; echo "status $?."
            until [ "$(stty -g)" = "$before" ]; do sleep 0.05; done; echo restored; exec cat"""
        super().__init__(["sh", "-c", script], project)
        self._project = project
        self._session = self.fact("pane_pid")
        self._commands = 0

    @property
    def pid(self):
        return int((self._project / "pid").read_text())

    def close(self):
        super().close()
        eventually(lambda: not self._is_sharing())

    def _is_sharing(self):
        return subprocess.run(["pgrep", "-f", " share", "-s", self._session], capture_output=True).stdout

    def at_prompt(self):
        self.expect_last(PROMPT)

    def press_for_a_new_prompt(self, *keys):
        prompts = self.text().count(PROMPT)
        self.press(*keys)
        eventually(lambda: self.text().count(PROMPT) > prompts, self.text)

    def run(self, line):
        """Returns at the next prompt."""
        self._commands += 1
        self.enter(f"{line}; echo done''{self._commands}.")
        self.expect(f"done{self._commands}.")
        self.at_prompt()


class Office:
    """A project, the people who share terminals from it, and their agent."""

    guard = GUARD

    def __init__(self, home):
        self.home = home
        self.project = home / "project"
        (self.project / "ssh/hosts").mkdir(parents=True)
        self.people = []

    def add_host(self, server, name="web", extra="", **settings):
        server.trust(self.home)
        path = self.home / f".config/ssh-guard/hosts/{name}.env"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(server.host_file(**settings) + extra)
        path.chmod(0o600)

    def start(self, *arguments):
        self.people.append(Person(self.project, self.guard, arguments))
        return self.people[-1]

    def share(self, *arguments):
        person = self.start(*arguments or ["web"])
        person.at_prompt()
        return person

    def spawn(self, *arguments):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*GUARD, *arguments], cwd=self.project, start_new_session=True, text=True, **streams)

    def agent(self, *arguments):
        process = self.spawn(*arguments)
        stdout, stderr = process.communicate(timeout=60)
        return process.returncode, stdout, stderr

    def ask(self, verb, *arguments):
        _, stdout, stderr = self.agent("terminal", verb, "--json", *arguments)
        assert stdout, stderr
        return json.loads(stdout)

    def screen(self, *arguments):
        return self.ask("screen", *arguments)["text"]

    def expect_on_screen(self, text):
        eventually(lambda: text in self.screen(), self.screen)

    def refusal(self, command="echo ran"):
        answer = self.ask("execute", command)
        assert (answer["error_kind"], answer["executed"], answer["exit_status"]) == ("refused", False, 77), answer
        return answer["reason"]

    def records(self):
        return [
            json.loads(line) for line in (self.home / ".local/state/ssh-guard/audit.jsonl").read_text().splitlines()
        ]


@pytest.fixture
def office(home):
    need(can_serve_terminals(), "an sshd that can give out terminals")
    for name in ("TMUX", "CLAUDE_PROJECT_DIR"):
        os.environ.pop(name, None)  # `home` puts the environment back.
    os.environ.update(LANG="C.UTF-8", SHELL="/bin/bash")
    furnish(home)
    office = Office(home)
    yield office
    for person in office.people:
        person.close()


@pytest.fixture
def serve(office, tmp_path):
    """Starts a server, which is the host `web`."""
    servers = []

    def start(settings=None, **options):
        servers.append(server := Sshd(tmp_path / f"server{len(servers)}", **options))
        furnish(server.home)
        server.start()
        office.add_host(server, **settings or {})
        return server

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def person(office, server):
    return office.share()
