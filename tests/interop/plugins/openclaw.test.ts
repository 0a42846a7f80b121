// The plugin, installed in a real OpenClaw and called through its gateway. `.ci/plugins` runs this
// with no network but its own loopback.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { quoteAndSwap, variable } from "../mcp/trade.ts";

const PORT = 18789;
const TOKEN = "the-token-of-this-gateway";

function openclaw(...words: string[]): void {
  execFileSync("openclaw", words, { stdio: "inherit" });
}

function invoke(tool: string, args: object): Promise<Response> {
  return fetch(`http://127.0.0.1:${PORT}/tools/invoke`, {
    method: "POST",
    headers: { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" },
    body: JSON.stringify({ tool, args }),
  });
}

test("a gateway quotes and swaps", { timeout: 1_200_000 }, async (t) => {
  const settings = { command: variable("SERVER_PROGRAM"), devnet: true };
  openclaw("plugins", "install", variable("PLUGIN_PACKAGE"), "--force", "--accept-capabilities");
  openclaw("config", "set", "plugins.entries.bardo-tools.config", JSON.stringify(settings));

  const flags = ["--allow-unconfigured", "--bind", "loopback", "--port", String(PORT), "--token", TOKEN];
  const gateway = spawn("openclaw", ["gateway", "run", ...flags], { stdio: "inherit" });
  const exited = once(gateway, "exit");
  t.after(() => (gateway.kill(), exited));
  while (!(await invoke("data_get_chains", {}).catch(() => null))?.ok) {
    assert.equal(gateway.exitCode, null);
    await sleep(1000, null, { signal: t.signal });
  }

  await quoteAndSwap(async (tool, args) => {
    const reply = (await (await invoke(tool, args)).json()) as { result?: { details: unknown } };
    assert.ok(reply.result, JSON.stringify(reply));
    return reply.result.details;
  });
});
