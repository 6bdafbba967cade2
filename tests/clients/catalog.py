"""The real clients. Each class says how to fetch one, point it at the mock model, and call its tools."""

import fcntl
import json
import shutil
import subprocess
from pathlib import Path

from tests.clients.model import AnthropicMessages, GeminiContent, OpenAiChat, OpenAiResponses
from tests.support.installed import REPOSITORY
from tests.support.needs import need


class Node:
    package = "node@22.24.0"
    program = "node"


class ClaudeCode:
    needs_node = False
    package = "@anthropic-ai/claude-code@2.1.358"
    program = "claude"
    api = AnthropicMessages()
    hook_path = ".claude/hooks/ssh-guard.sh"
    settings_path = ".claude/settings.json"

    def shell(self, command):
        return "Bash", {"command": command, "description": "scripted call"}

    def background(self, command):
        return "Monitor", {"command": command, "description": "scripted call", "timeout_ms": 20000}

    def read(self, path):
        return "Read", {"file_path": path}

    def write(self, path):
        return "Write", {"file_path": path, "content": "# new\n"}

    def search(self, pattern, glob):
        return "Grep", {"pattern": pattern, "glob": glob, "output_mode": "content"}

    def mcp(self, tool, **arguments):
        return f"mcp__ssh-guard__{tool}", arguments

    def prepare(self, home, project, url, unattended):
        """Return the arguments and the environment. Unless `unattended`, a call that needs a prompt is refused."""
        trust = {"projects": {str(project): {"hasTrustDialogAccepted": True}}}
        (home / ".claude.json").write_text(json.dumps(trust))
        switches = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
        environment = dict.fromkeys([*switches, "DISABLE_ERROR_REPORTING"], "1")
        environment |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_MAX_RETRIES": "0"}
        mode = "bypassPermissions" if unattended else "default"
        return [
            "-p",
            "Go.",
            "--permission-mode",
            mode,
            "--allowedTools",
            "Grep",
        ], environment  # Not offered by default.


class Codex:
    needs_node = True
    package = "@openai/codex@0.177.4"
    program = "codex"
    api = OpenAiResponses()

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def read(self, path):
        return self.shell(f"cat {path}")

    def write(self, path):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+# new\n*** End Patch\n"

    def search(self, pattern, glob):
        return self.shell(f"grep -r --include '{glob}' {pattern} .")

    def mcp(self, tool, **arguments):
        return f"mcp__ssh_guard.{tool}", arguments

    def prepare(self, home, project, url, unattended):
        """Unless `unattended`, commands run in the sandbox, which has no network."""
        provider = f'{{name="mock",base_url="{url}/v1",env_key="MOCK_KEY",wire_api="responses"}}'
        config = home / ".codex/config.toml"
        config.parent.mkdir(exist_ok=True)
        if str(project) not in (text := config.read_text() if config.exists() else ""):
            config.write_text(f'{text}\n[projects."{project}"]\ntrust_level = "trusted"\n')
        # Only a model that the client knows is offered apply_patch.
        options = ["-m", "gpt-5.5", "-c", "model_provider=mock", "-c", f"model_providers.mock={provider}"]
        options += ["--sandbox", "danger-full-access" if unattended else "workspace-write"]
        if (project / ".codex/config.toml").exists():  # The mock model would call the server before it is up.
            options += ["-c", "mcp_servers.ssh-guard.required=true"]
        # A test of Codex's trust in hooks says so in the config.
        options += [] if "# No bypass" in text else ["--dangerously-bypass-hook-trust"]
        return ["exec", "--skip-git-repo-check", *options, "Go."], {"MOCK_KEY": "dummy"}


class Gemini:
    needs_node = True
    package = "@google/gemini-cli@0.72.0"
    program = "gemini"
    api = GeminiContent()

    def shell(self, command):
        return "run_shell_command", {"command": command, "description": "scripted call"}

    def read(self, path):
        return "read_file", {"file_path": path}

    def write(self, path):
        return "write_file", {"file_path": path, "content": "# new\n"}

    def search(self, pattern, glob):
        return "grep_search", {"pattern": pattern, "include_pattern": glob, "no_ignore": True}

    def mcp(self, tool, **arguments):
        return f"mcp_ssh-guard_{tool}", arguments

    def prepare(self, home, project, url, unattended):
        _merge(home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
        _merge(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
        environment = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_NO_RELAUNCH": "true"}
        return ["-p", "Go.", "-m", "gemini-2.5-flash", "--approval-mode", "yolo"], environment


class Copilot:
    needs_node = True
    package = "@github/copilot@1.0.102"
    program = "copilot"
    api = OpenAiChat()

    def shell(self, command):
        return "bash", {"command": command, "description": "scripted call"}

    def read(self, path):
        return "view", {"path": path}

    def write(self, path):
        return "create", {"path": path, "file_text": "# new\n"}

    def search(self, pattern, glob):
        return "grep", {"pattern": pattern, "glob": glob, "output_mode": "content"}

    def mcp(self, tool, **arguments):
        return f"ssh-guard-{tool}", arguments

    def prepare(self, home, project, url, unattended):
        (home / ".copilot").mkdir(exist_ok=True)
        (home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(project)]}))
        environment = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "mock"}
        environment |= {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": "dummy"}
        return ["-p", "Go.", "--allow-all"], environment


class OpenCode:
    needs_node = False
    package = "opencode-ai@1.19.5"
    program = "opencode"
    api = OpenAiChat()

    def shell(self, command):
        return "bash", {"command": command, "description": "scripted call"}

    def read(self, path):
        return "read", {"filePath": path}

    def write(self, path):
        return "write", {"filePath": path, "content": "# new\n"}

    def search(self, pattern, glob):
        return "grep", {"pattern": pattern, "include": glob}

    def mcp(self, tool, **arguments):
        return f"ssh-guard_{tool}", arguments

    def prepare(self, home, project, url, unattended):
        options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
        config = {"model": "mock/mock", "provider": {"mock": provider}, "permission": "allow", "snapshot": False}
        switches = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
        environment = {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
        environment |= {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "npm_config_offline": "true"}
        return ["run", "Go."], environment


class Pi:
    needs_node = True
    package = "@earendil-works/pi-coding-agent@1.11.0"
    program = "pi"
    api = OpenAiChat()

    def shell(self, command):
        return "bash", {"command": command}

    def read(self, path):
        return "read", {"path": f"file://{path}"}

    def write(self, path):
        return "write", {"path": path, "content": "# new\n"}

    def search(self, pattern, glob):
        return "grep", {"pattern": pattern, "glob": glob}

    def mcp(self, tool, **arguments):
        return f"mcp__ssh_guard__{tool}", arguments

    def prepare(self, home, project, url, unattended):
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "mock"}]}
        _merge(home / ".pi/agent/models.json", {"providers": {"mock": provider}})
        _merge(home / ".pi/agent/settings.json", {"defaultTools": ["read", "bash", "edit", "write", "grep"]})
        options = ["--provider", "mock", "--model", "mock", "--approve"]
        return [*options, "-p", "Go."], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


CLIENTS = {
    "claude-code": ClaudeCode(),
    "codex": Codex(),
    "gemini": Gemini(),
    "copilot": Copilot(),
    "opencode": OpenCode(),
    "pi": Pi(),
}


def _merge(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def fetch(client):
    """The path of our own copy of the client, from npm."""
    directory = Path(REPOSITORY, ".cache/clients", client.package.replace("/", "+"))
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (directory / "complete").exists():
            need(shutil.which("npm"), "npm")
            options = ["--prefix", directory, "--no-audit", "--no-fund", "--no-package-lock"]
            subprocess.run(["npm", "install", *options, client.package], check=True, stdin=subprocess.DEVNULL)
            (directory / "complete").touch()
    return directory / "node_modules/.bin" / client.program
