export default function (pi) {
  pi.on("tool_call", (event, context) => {
    const reason = objection(context.sessionManager.getSessionId(), context.cwd, event.toolName, event.input);
    if (reason) return { block: true, reason };
  });
  pi.on("before_agent_start", (event, context) => ({
    systemPrompt: `${event.systemPrompt}\n\n${note(context.sessionManager.getSessionId(), context.cwd)}`,
  }));
}
