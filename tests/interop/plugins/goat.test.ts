import assert from "node:assert/strict";
import { test } from "node:test";

import { getTools, type WalletClientBase } from "@goat-sdk/core";

import { quoteAndSwap } from "../mcp/trade.ts";
import { command, home, key, load, url } from "./built.ts";

const wallet = { getChain: () => ({ type: "evm", id: 31337 }), getCoreTools: () => [] };

for (const [name, settings] of Object.entries({ local: { command, env: { BARDO_HOME: home } }, remote: { url, key } })) {
  test(name, async () => {
    const plugins = [(await load("goat")).bardo(settings)];
    const tools = await getTools({ wallet: wallet as unknown as WalletClientBase, plugins });
    await quoteAndSwap(async (wanted, args) => {
      const tool = tools.find((listed) => listed.name === wanted);
      assert.ok(tool, wanted);
      assert.throws(() => tool.parameters.parse({ ...args, slipage_bps: 1 }), /slipage_bps/);
      return tool.execute(tool.parameters.parse(args));
    });
  });
}
