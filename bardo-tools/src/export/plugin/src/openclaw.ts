// Bardo Tools as an OpenClaw tool plugin.

import { readFileSync } from "node:fs";

import { defineToolPlugin } from "openclaw/plugin-sdk/tool-plugin";

import { Bardo, type Settings } from "./bardo.ts";
import { TOOLS } from "./tools.ts";

export * from "./bardo.ts";

const manifest = readFileSync(new URL("../openclaw.plugin.json", import.meta.url), "utf8");
const { id, name, description, configSchema } = JSON.parse(manifest);

/** OpenClaw may register a plugin many times over, each with its own copy of the settings. */
const clients = new Map<string, Bardo>();

function client(settings: Settings): Bardo {
  const key = JSON.stringify(settings);
  const bardo = clients.get(key) ?? new Bardo(settings);
  clients.set(key, bardo);
  return bardo;
}

/** OpenClaw takes a `status` of `cancelled` for a failed call, unless `ok` says otherwise. */
function graded(result: unknown): unknown {
  const isCancelled = (result as { status?: string } | null)?.status === "cancelled";
  return isCancelled ? { ...(result as object), ok: true } : result;
}

const plugin: ReturnType<typeof defineToolPlugin> = defineToolPlugin({
  id,
  name,
  description,
  configSchema,
  tools: (define) =>
    TOOLS.map((tool) =>
      define({
        ...tool,
        execute: async (args, settings) => graded(await client(settings as Settings).attempt(tool.name, args)),
      }),
    ),
});

export default plugin;
