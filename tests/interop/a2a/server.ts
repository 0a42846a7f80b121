// The server that the Rust test has started on a devnet.

import assert from "node:assert/strict";

function variable(name: string): string {
  const value = process.env[name];
  assert.ok(value, `${name} is not set. Run this suite with: cargo test -p bardo-a2a interop`);
  return value;
}

export const url: string = variable("A2A_URL");

/** A URL that the server accepts as a webhook. */
export const webhook: string = variable("A2A_WEBHOOK");

/** `fetch`, with the server's key. */
export const fetchImpl: typeof fetch = (input, init) => {
  const headers = new Headers(init?.headers);
  headers.set("Authorization", `Bearer ${variable("A2A_KEY")}`);
  return fetch(input, { ...init, headers });
};

export const QUOTE = {
  tool: "uniswap_get_quote",
  arguments: { token_in: "WETH", token_out: "USDC", amount: "1", slippage_bps: 100 },
};

interface Quote {
  amount_out: { raw: string };
  min_amount_out: { raw: string };
}

/** Checks the result of QUOTE. */
export function assertQuote(data: unknown): void {
  const quote = data as Quote;
  const bought = BigInt(quote.amount_out.raw);
  assert.ok(bought > 1000_000000n);
  assert.equal(BigInt(quote.min_amount_out.raw), (bought * 99n) / 100n);
}

export const PRICE_FEED = { tool: "stream_price_feed", arguments: { token: "WETH" } };

/** Checks an update of PRICE_FEED. */
export function assertPriceEvent(data: unknown): void {
  const update = data as { type: string; data: { usd: string } };
  assert.equal(update.type, "event");
  assert.ok(Number(update.data.usd) > 1000);
}
