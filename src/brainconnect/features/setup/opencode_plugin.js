// Connects OpenCode to BrainConnect, by passing its events to `brainconnect hook`.
// `brainconnect setup opencode` writes this file, and replaces any change to it.
import { execFile, spawnSync } from "node:child_process";

const BRAINCONNECT_HOOK = ["brainconnect", "hook"];
const [PROGRAM, ...ARGUMENTS] = BRAINCONNECT_HOOK;
const OPTIONS = { timeout: 10_000, windowsHide: true };
const GUARDED_TOOL = /^(bash|brainconnect_brain_(promote|reject))$/;
const EDITING_TOOL = /^(edit|write|apply_patch)$/;

/** Run a hook and return its reply. That is empty after any failure, so nothing is blocked. */
async function runHook(event, payload) {
  try {
    const output = await new Promise((resolve) => {
      const child = execFile(PROGRAM, [...ARGUMENTS, event], OPTIONS, (_, text) => resolve(text));
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify(payload));
    });
    return JSON.parse(output);
  } catch {
    return {};
  }
}

export const BrainConnect = async ({ client, directory }) => {
  const briefs = new Map();
  const about = (sessionID) => ({ session_id: sessionID, cwd: directory });

  /** Run a hook that adds context, show the person any notice, and return the context. */
  async function getContext(event, payload) {
    const { context, systemMessage: message } = await runHook(event, payload);
    if (message) client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
    return context;
  }

  /** Return a conversation's brief. It is kept, since the system prompt is built for each request. */
  function getBrief(sessionID) {
    if (!briefs.has(sessionID)) {
      briefs.set(sessionID, getContext("session-start", about(sessionID)));
    }
    return briefs.get(sessionID);
  }

  /** A subagent's prompt is not the person's words. Nor is one that we cannot place. */
  async function isPersons(sessionID) {
    const session = await client.session.get({ path: { id: sessionID } }).catch(() => ({}));
    return Boolean(session.data) && !session.data.parentID;
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const brief = sessionID && (await getBrief(sessionID));
      if (brief) output.system.push(brief);
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      // The brief comes first, so that the prompt's matches do not repeat it.
      await getBrief(sessionID);
      if (!(await isPersons(sessionID))) return;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const prompt = typed.map((part) => part.text).join("\n");
      const text = await getContext("user-prompt-submit", { ...about(sessionID), prompt });
      if (!text) return;
      const id = `${typed.at(-1).id}m`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      if (!GUARDED_TOOL.test(tool)) return;
      const call = { ...about(sessionID), tool_name: tool, tool_input: args };
      const { refusal } = await runHook("pre-tool-use", call);
      if (refusal) throw new Error(refusal);
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!EDITING_TOOL.test(tool)) return;
      const call = { ...about(sessionID), tool_name: tool, tool_input: args };
      const text = await getContext("post-tool-use", call);
      if (text) result.output += `\n\n${text}`;
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.compacted") briefs.delete(properties.sessionID);
      if (type !== "session.idle") return;
      // OpenCode does not wait for an event's handler, and `opencode run` is about to exit.
      const input = JSON.stringify(about(properties.sessionID));
      spawnSync(PROGRAM, [...ARGUMENTS, "stop"], { ...OPTIONS, input });
    },
  };
};
