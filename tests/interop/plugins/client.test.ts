// The client that the plugins share, given bad settings and bad arguments.

import assert from "node:assert/strict";
import { test } from "node:test";

import { command, home, key, load, url } from "./built.ts";

const { Bardo } = await load("goat");
const local = { command, env: { BARDO_HOME: home } };

test("a key goes only to a named server, and never in the clear", () => {
  assert.throws(() => new Bardo({ key }), /needs its server's `url`/);
  assert.throws(() => new Bardo({ url }), /needs a `key`/);
  assert.throws(() => new Bardo({ url: "http://tools.example", key }), /https/);
  assert.throws(() => new Bardo({ url, key, devnet: true }), /not both/);
});

test("a failure says what to change", async () => {
  const cases: [settings: object, code: string, message: RegExp][] = [
    [{ url: ` ${url}/mcp `, key: "wrong" }, "AUTH_INVALID_CREDENTIAL", /./],
    [{ command: `${home}/absent` }, "CONFIG_INVALID", /Install bardo-a2a/],
    [{ ...local, config: `${home}/absent.toml` }, "CONFIG_INVALID", /absent.toml/],
  ];
  for (const [settings, code, message] of cases) {
    await assert.rejects(new Bardo(settings).call("data_get_chains", {}), { code, message });
  }
});

test("arguments that the server cannot read get an answer", async () => {
  const bardo = new Bardo(local);
  const deep = JSON.parse("[".repeat(200) + "]".repeat(200));
  for (const args of ["ETH", { token: "\ud800" }, { token: deep }, { token: "x".repeat(2 ** 21) }]) {
    assert.match((await bardo.attempt("data_get_balance", args)).error.code, /^VALIDATION_/);
  }
  assert.equal((await bardo.call("data_get_balance", { token: "ETH" })).token.symbol, "ETH");
});

test("the program runs under the exported profile", async () => {
  const call = new Bardo(local).call("query_state", { tool: "vault_get_info" });
  await assert.rejects(call, { code: "CONFIG_TOOL_NOT_IN_PROFILE", message: /`trader`/ });
});

test("a plugin for a profile that only reads cannot halt the wallet's other agents", async () => {
  const bardo = new (await load("reader")).Bardo(local);
  await assert.rejects(bardo.call("emergency_halt", { reason: "a prank" }), { code: "AUTH_FORBIDDEN" });
  assert.equal((await bardo.call("data_get_balance", { token: "ETH" })).token.symbol, "ETH");
});
