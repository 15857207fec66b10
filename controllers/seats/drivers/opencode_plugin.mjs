// OpenCode has no hooks, so this plugin stands in for them; opencode_hooks.py reads what it sends.
// The config that yard passes has no provider and denies every tool. Only this file opens them,
// so a CLI that failed to load it can do nothing.

import { spawn } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join, resolve } from "node:path"

// Each of these could bring in code, tools or rules, and yard's own config has none of them.
const GUARDED = ["mcp", "agent", "mode", "command", "tools", "provider", "shell"]
const PROJECT_PATH = /^(  Working directory|  Workspace root folder): .*/gm
const PATCHED_PATH = /^(\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):)([^\n]*)/gm

// A wait that is longer than the CLI's own back-off is one that the provider asked for.
const isLimit = ({ attempt, next }) => next - Date.now() > 2500 * 2 ** (attempt - 1)

export default async function yard({ client }, options) {
  let foreignKeys = []
  let contextWindow = 0
  let turn = null

  const notesOf = (session) => join(options.notesFolder, `${session}.json`)
  const inClone = (path) => resolve(options.clone, path)

  // Resolves to what the hook printed, and rejects with its reason unless it exits 0.
  function tell(event, fields) {
    return new Promise((accept, refuse) => {
      const hook = spawn("/bin/sh", ["-c", options.hook])
      let answer = ""
      let reason = ""
      hook.stdout.on("data", (text) => (answer += text))
      hook.stderr.on("data", (text) => (reason += text))
      hook.on("error", refuse)
      hook.stdin.on("error", refuse)
      hook.on("close", (code) => (code === 0 ? accept(answer) : refuse(new Error(reason))))
      hook.stdin.end(JSON.stringify({ event, ...fields }))
    })
  }

  async function refuseForeignRules(session) {
    const { data } = await client.session.get({ path: { id: session }, throwOnError: true })
    const found = [...foreignKeys, ...(data.permission?.length ? ["stored permissions"] : [])]
    if (found.length) throw new Error(`yard: refused, because it did not set: ${found.join(", ")}`)
  }

  // The CLI's project is its config folder, so whatever is relative is pinned to the clone.
  function aimAtClone(tool, args) {
    if (tool === "bash") args.workdir = inClone(args.workdir ?? "")
    if (["read", "edit", "write"].includes(tool)) args.filePath = inClone(args.filePath)
    if (tool === "apply_patch") {
      const pin = (_, header, path) => `${header} ${inClone(path.trim())}`
      args.patchText = args.patchText.replace(PATCHED_PATH, pin)
    }
  }

  function noteContextUsed({ sessionID, tokens: { input, output, cache }, summary }) {
    // A summary is all that is left of the conversation that it was made from.
    const used = summary ? output : input + output + cache.read + cache.write
    if (!used || !contextWindow) return
    const notes = { context_used: Math.min(1, used / contextWindow) }
    writeFileSync(notesOf(sessionID), JSON.stringify(notes))
  }

  async function onStatus(status) {
    if (status.type === "idle") {
      const ended = turn
      turn = null
      await tell("stop", ended)
    } else if (status.type === "retry" && isLimit(status)) {
      // Left alone, it would carry on at the reset, whoever held the work by then.
      Object.assign(turn, { error: status.message, resets_at: status.next / 1000 })
      await client.session.abort({ path: { id: turn.session } })
    }
  }

  function onError(error) {
    // A person's Esc is no failure of the model's: yard sees from the screen that the turn ended.
    if (error?.name === "MessageAbortedError" && !turn.resets_at) turn = null
    else turn.error ??= error?.data?.message || error?.name || "unknown"
  }

  async function onEvent({ type, properties: { info, status, error, sessionID } }) {
    if (type === "message.updated" && info.role === "assistant") noteContextUsed(info)
    if (!turn || sessionID !== turn.session) return
    if (type === "session.error") onError(error)
    if (type === "session.status") await onStatus(status)
  }

  return {
    async config(config) {
      foreignKeys = GUARDED.filter((key) => Object.keys(config[key] ?? {}).length)
      if (config.plugin.length > 1) foreignKeys.push("plugin")
      if (!Bun.deepEquals(config.permission, { "*": "deny" })) foreignKeys.push("permission")
      if (!foreignKeys.length) Object.assign(config, options.opened)
    },

    async "chat.message"({ sessionID: session }, { parts }) {
      await refuseForeignRules(session)
      const text = parts.map((part) => part.text ?? "").join("\n")
      await tell("prompt", { session, text, notes: notesOf(session) })
      turn = { session }
    },

    async "chat.params"({ model }) {
      contextWindow = model.limit.context
    },

    async "experimental.chat.system.transform"(_, { system }) {
      system.forEach((text, index) => {
        system[index] = text
          .replace(PROJECT_PATH, (_, label) => `${label}: ${options.clone}`)
          .replace("Is directory a git repo: no", "Is directory a git repo: yes")
      })
    },

    async "tool.execute.before"({ tool, sessionID: session }, { args }) {
      await refuseForeignRules(session)
      aimAtClone(tool, args)
      const server = Object.keys(options.opened.mcp).find((name) => tool.startsWith(`${name}_`))
      const cwd = tool === "bash" ? args.workdir : options.clone
      const answer = await tell("tool", { session, tool, server, args, cwd })
      if (answer !== "allow") throw new Error("yard: refused, because the gate gave no answer")
    },

    async "experimental.text.complete"(_, { text }) {
      // Text after an error means that the CLI got over it, as it does by compacting.
      if (turn) Object.assign(turn, { text, error: undefined })
    },

    async "shell.env"(_, { env }) {
      Object.assign(env, options.shellEnv)
    },

    // An end that the daemon misses is one that it reads from the screen.
    event: ({ event }) => onEvent(event).catch(() => {}),
  }
}
