// OpenCode has no hooks, so this plugin stands in for them and speaks Claude Code's events.
// The config that yard passes has no provider and denies every tool. Only this file opens them,
// so a CLI that failed to load it can do nothing.

import { spawn } from "node:child_process"
import { renameSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"

// The CLI sits out shorter waits by itself.
const LIMIT_MS = 60_000
// Each of these could bring in code, tools or rules, and yard's own config has none of them.
const GUARDED = ["mcp", "agent", "mode", "command", "tools", "provider", "shell"]
const PATCHED_PATH = /^(\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):)(.*)$/gm

export default async function yard({ client, directory }, options) {
  let foreignKeys = []
  let contextWindow = 0
  let turn = null
  let notes = {}

  const notesPath = (session) => join(options.notesFolder, `${session}.json`)

  function note(session, news) {
    notes = { ...notes, ...news }
    writeFileSync(`${notesPath(session)}.new`, JSON.stringify(notes))
    renameSync(`${notesPath(session)}.new`, notesPath(session))
  }

  // Resolves to what the hook printed, and rejects with its reason unless it exits 0.
  function tell(name, session, fields) {
    const event = { hook_event_name: name, session_id: session, ...fields }
    return new Promise((accept, refuse) => {
      const hook = spawn("/bin/sh", ["-c", options.hook])
      let answer = ""
      let reason = ""
      hook.stdout.on("data", (text) => (answer += text))
      hook.stderr.on("data", (text) => (reason += text))
      hook.on("error", refuse)
      hook.stdin.on("error", refuse)
      hook.on("close", (code) => (code === 0 ? accept(answer) : refuse(new Error(reason))))
      hook.stdin.end(JSON.stringify(event))
    })
  }

  async function refuseForeignRules(session) {
    const { data } = await client.session.get({ path: { id: session }, throwOnError: true })
    const found = [...foreignKeys, ...(data.permission?.length ? ["stored permissions"] : [])]
    if (found.length) throw new Error(`yard: refused, because it did not set: ${found.join(", ")}`)
  }

  // The CLI's project is an empty folder, so whatever is relative is pinned to the clone.
  function aimAtClone(tool, args) {
    const inClone = (path) => resolve(options.clone, path)
    if (tool === "bash") args.workdir = inClone(args.workdir ?? "")
    if (["read", "edit", "write"].includes(tool)) args.filePath = inClone(args.filePath)
    if (tool === "apply_patch") {
      const pin = (_, header, path) => `${header} ${inClone(path.trim())}`
      args.patchText = args.patchText.replace(PATCHED_PATH, pin)
    }
  }

  function asClaudeCall(tool, args) {
    switch (tool) {
      case "bash":
        return { tool_name: "Bash", tool_input: args, cwd: args.workdir }
      case "read":
        return { tool_name: "Read", tool_input: { file_path: args.filePath } }
      case "edit":
      case "write":
        return { tool_name: "Write", tool_input: { file_path: args.filePath } }
      case "apply_patch":
        return { tool_name: tool, tool_input: { command: args.patchText } }
    }
    const [, server, name] = tool.match(/^([^_]+)_(.+)$/) ?? []
    const isMcp = Object.hasOwn(options.opened.mcp, server)
    return { tool_name: isMcp ? `mcp__${server}__${name}` : tool, tool_input: args }
  }

  async function endTurn() {
    const { session, said, error } = turn
    turn = null
    if (notes.resets_at) return
    await tell(error ? "StopFailure" : "Stop", session, { error, last_assistant_message: said })
  }

  function measure({ sessionID, tokens, summary }) {
    const { input, output, cache } = tokens
    // A summary is all that is left of the conversation that it was made from.
    const used = summary ? output : input + output + cache.read + cache.write
    if (used && contextWindow) note(sessionID, { context_used: Math.min(1, used / contextWindow) })
  }

  async function onEvent({ type, properties: { info, status, error, sessionID } }) {
    if (type === "message.updated" && info.role === "assistant") measure(info)
    if (!turn || sessionID !== turn.session) return
    if (type === "session.error") turn.error = error?.data?.message ?? error?.name ?? "unknown"
    if (type !== "session.status") return
    if (status.type === "idle") await endTurn()
    if (status.type === "retry" && status.next - Date.now() > LIMIT_MS) {
      // Left alone, it would carry on at the reset, whoever held the work by then.
      note(sessionID, { resets_at: status.next / 1000 })
      await client.session.abort({ path: { id: sessionID } })
    }
  }

  return {
    async config(config) {
      foreignKeys = GUARDED.filter((key) => Object.keys(config[key] ?? {}).length)
      if (config.plugin.length > 1) foreignKeys.push("plugin")
      if (!Bun.deepEquals(config.permission, { "*": "deny" })) foreignKeys.push("permission")
      if (!foreignKeys.length) Object.assign(config, options.opened)
    },

    async "chat.message"({ sessionID }, { parts }) {
      await refuseForeignRules(sessionID)
      const prompt = parts.map((part) => part.text ?? "").join("\n")
      note(sessionID, { resets_at: null })
      await tell("SessionStart", sessionID)
      await tell("UserPromptSubmit", sessionID, { prompt, transcript_path: notesPath(sessionID) })
      turn = { session: sessionID, said: "" }
    },

    async "chat.params"({ model }) {
      contextWindow = model.limit.context
    },

    async "experimental.chat.system.transform"(_, { system }) {
      system.forEach((text, index) => {
        system[index] = text
          .replace(`Working directory: ${directory}`, () => `Working directory: ${options.clone}`)
          .replace(/Workspace root folder: .*/, () => `Workspace root folder: ${options.clone}`)
          .replace("Is directory a git repo: no", "Is directory a git repo: yes")
      })
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      await refuseForeignRules(sessionID)
      aimAtClone(tool, args)
      const call = { cwd: options.clone, ...asClaudeCall(tool, args) }
      const answer = JSON.parse(await tell("PreToolUse", sessionID, call))
      if (answer.hookSpecificOutput.permissionDecision !== "allow") throw new Error("yard: refused")
    },

    async "experimental.text.complete"(_, { text }) {
      // Text after an error means that the CLI got over it, as it does by compacting.
      if (turn) turn = { session: turn.session, said: text }
    },

    async "shell.env"(_, { env }) {
      Object.assign(env, options.shellEnv)
    },

    // An end that the daemon misses is one that it reads from the screen.
    event: ({ event }) => onEvent(event).catch(() => {}),
  }
}
