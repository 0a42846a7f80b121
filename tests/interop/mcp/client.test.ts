// The official MCP client, on both transports and in both eras of the protocol.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { type Call, quoteAndSwap, variable } from "./trade.ts";

const transports: Record<string, () => Transport> = {
  http: () =>
    new StreamableHTTPClientTransport(new URL(`${variable("SERVER_URL")}/mcp`), {
      requestInit: { headers: { Authorization: `Bearer ${variable("SERVER_KEY")}` } },
    }),
  stdio: () =>
    new StdioClientTransport({
      command: variable("SERVER_PROGRAM"),
      args: ["--stdio"],
      env: { BARDO_HOME: variable("SERVER_HOME") },
    }),
};

const eras = { "2025-11-25": "legacy", "2026-07-28": { pin: "2026-07-28" } } as const;

for (const [name, transport] of Object.entries(transports)) {
  for (const [version, mode] of Object.entries(eras)) {
    test(`${name}, ${version}`, async (t) => {
      const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
      await client.connect(transport());
      t.after(() => client.close());
      assert.equal(client.getNegotiatedProtocolVersion(), version);

      const { tools } = await client.listTools();
      assert.deepEqual(tools.map((tool) => tool.name), variable("MODEL_TOOLS").split(","));

      const call: Call = async (tool, args) => {
        const result = await client.callTool({ name: tool, arguments: args }, { timeout: 600_000 });
        const [text] = result.content;
        assert.ok(text?.type === "text");
        assert.deepEqual(JSON.parse(text.text), result.structuredContent);
        assert.equal(result.isError, "error" in JSON.parse(text.text));
        return result.structuredContent;
      };
      await quoteAndSwap(call);
    });
  }
}
