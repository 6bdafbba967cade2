export const SshGuard = async ({ directory }) => ({
  "tool.execute.before": async (input, output) => {
    const reason = objection(input.sessionID, directory, input.tool, output.args);
    if (reason) throw new Error(reason);
  },
  "experimental.chat.system.transform": async (input, output) => {
    const text = note(input.sessionID, directory);
    if (text) output.system.push(text);
  },
});
