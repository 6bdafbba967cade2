// Written by `ssh-guard install`. It only starts the hook.
import { spawnSync } from "node:child_process";

const HOOK = "@COMMAND@";
const notes = new Map();

function ask(payload) {
  return spawnSync("/bin/sh", ["-c", HOOK], { input: JSON.stringify(payload), encoding: "utf8", timeout: 10000 });
}

function objection(session_id, cwd, tool_name, tool_input) {
  const answer = ask({ hook_event_name: "PreToolUse", session_id, cwd, tool_name, tool_input });
  return answer.status === 0 ? "" : answer.stderr || "ssh-guard: the hook gave no answer, so this call is blocked.";
}

// Asked for once, since a change to the system prompt would void the model's cache.
function note(session_id, cwd) {
  if (!notes.has(session_id)) {
    const reply = ask({ hook_event_name: "SessionStart", session_id, cwd }).stdout;
    notes.set(session_id, reply ? JSON.parse(reply).hookSpecificOutput.additionalContext : "");
  }
  return notes.get(session_id);
}

