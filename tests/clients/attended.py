"""Runs inside the isolation: Claude Code with a person in front of it, played through tmux, or headless to compare."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ssh_guard.config import trust
from ssh_guard.config.hosts import Hosts
from tests.clients.catalog import ClaudeCode
from tests.clients.model import AnthropicMessages, mock_model
from tests.support.sshd import Sshd

PATIENCE_SECONDS = 60
QUESTION = "Do you want to proceed?"


class RecordingApi(AnthropicMessages):
    def __init__(self):
        self.requests = []

    def results(self, request):
        self.requests.append(json.dumps(request))
        return super().results(request)


class Screen:
    def __init__(self, command, environment, directory):
        self._tmux = ["tmux", "-S", os.path.join(tempfile.mkdtemp(), "tmux"), "-f", "/dev/null", "-u"]
        start = [*self._tmux, "new-session", "-d", "-x", "160", "-y", "60", *command]
        subprocess.run(start, env=environment, cwd=directory, check=True, stdout=sys.stderr)

    def text(self):
        return subprocess.run([*self._tmux, "capture-pane", "-pJ"], capture_output=True, text=True).stdout

    def press(self, *keys):
        time.sleep(0.7)  # The client drops keys that come just after a dialog opens or closes.
        subprocess.run([*self._tmux, "send-keys", *keys], check=True)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition(text := self.text()):
            assert time.monotonic() < deadline, text
            time.sleep(0.1)
        return text

    def close(self):
        subprocess.run([*self._tmux, "kill-server"])


def answer_prompts(screen, answers, is_over):
    prompts = []
    for answer in answers:
        prompts.append(screen.wait_until(lambda text: QUESTION in text))
        screen.press("Enter" if answer == "yes" else "Escape")
        screen.wait_until(lambda text: text.partition(QUESTION)[0] != prompts[-1].partition(QUESTION)[0])
        if answer == "no":  # A No ends the model's turn.
            screen.press("Go on.")
            screen.wait_until(lambda text: "Go on." in text)  # Read together with the text, Enter would be pasted.
            screen.press("Enter")
    screen.wait_until(lambda _: is_over())
    return prompts


def skip_first_start(home):
    state = json.loads((home / ".claude.json").read_text())
    state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
    (home / ".claude.json").write_text(json.dumps(state))
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text(json.dumps({"skipDangerousModePermissionPrompt": True}))


def converse(program, project, calls, mode, answers):
    """`answers` is None for a headless run."""
    api, home = RecordingApi(), Path.home()
    with Sshd(tempfile.mkdtemp()) as sshd, mock_model(api, calls) as (url, results):
        sshd.trust(home)
        Path(project, "ssh/hosts/web.env").write_text(sshd.host_file(SSH_ACCESS="approve", SSH_REMOTE_PATH=project))
        host = Hosts(project).resolve("web")
        trust.accept(host.path, host.terms)
        environment = os.environ | ClaudeCode().prepare(home, project, url, True)[1] | {"LANG": "C.UTF-8"}
        command, prompts = [program, "--permission-mode", mode, "Go."], []
        if answers is None:
            options = {"cwd": project, "stdin": subprocess.DEVNULL, "stdout": sys.stderr, "timeout": 120}
            subprocess.run([*command, "-p"], env=environment, check=True, **options)
        else:
            skip_first_start(home)
            screen = Screen(command, environment, project)
            try:
                prompts = answer_prompts(screen, answers, lambda: len(results) == len(calls))
            finally:
                screen.close()
    return {"told": list(results.values()), "prompts": prompts, "sent_to_model": "\n".join(api.requests)}


if __name__ == "__main__":
    print(json.dumps(converse(**json.load(sys.stdin))))
