// The official x402 client, with the devnet account that the Rust test names.

import assert from "node:assert/strict";

import { ExactEvmScheme } from "@x402/evm/exact/client";
import { x402Client } from "@x402/fetch";
import type { Hex } from "viem";
import { type PrivateKeyAccount, privateKeyToAccount } from "viem/accounts";

import { variable } from "../mcp/trade.ts";

export const payer: PrivateKeyAccount = privateKeyToAccount(variable("PAYER_KEY") as Hex);

/** A client with no scheme yet. By default it would refuse the devnet's USDC as unknown. */
export function bareClient(): x402Client {
  return new x402Client().setSpendControls({ allowedAssets: true });
}

export function client(): x402Client {
  return bareClient().register("eip155:31337", new ExactEvmScheme(payer));
}

export const QUOTE = {
  tool: "uniswap_get_quote",
  arguments: { token_in: "WETH", token_out: "USDC", amount: "1" },
};

/** Asks the A2A endpoint at `url` for a quote, and checks it. */
export async function getQuote(send: typeof fetch, url: string): Promise<Response> {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ data: QUOTE }] };
  const response = await send(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "A2A-Version": "1.0" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } }),
  });
  const text = await response.text();
  assert.equal(response.status, 200, text);
  assertQuote(JSON.parse(text).result.task.artifacts[0].parts[0].data);
  return response;
}

export function assertQuote(quote: unknown): void {
  assert.ok(BigInt((quote as { amount_out: { raw: string } }).amount_out.raw) > 1000_000000n);
}
