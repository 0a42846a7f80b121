// Sign-In with Ethereum, with viem's messages and signatures.

import assert from "node:assert/strict";
import { test } from "node:test";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { createSiweMessage, type SiweMessage } from "viem/siwe";
import { body, outcome, url } from "./calls.ts";

interface Invitation {
  nonce: string;
  domain: string;
  uri: string;
  chain_id: number;
}

const account = privateKeyToAccount(generatePrivateKey());

async function signIn(optional: Partial<SiweMessage>): Promise<string> {
  const { chain_id: chainId, ...fields } = await body<Invitation>(fetch(`${url}/auth/siwe/nonce`));
  const { address } = account;
  const message = createSiweMessage({ ...fields, chainId, address, version: "1", ...optional });
  const signature = await account.signMessage({ message });
  const request = { method: "POST", body: JSON.stringify({ message, signature }) };
  return (await body<{ access_token: string }>(fetch(`${url}/auth/siwe/token`, request))).access_token;
}

test("the shortest message opens the public tools, and no others", async () => {
  const token = await signIn({});
  assert.equal(await outcome(token, "data_get_token_price", { token: "WETH" }), "ok");
  assert.equal(await outcome(token, "wallet_get_history"), "AUTH_FORBIDDEN");
  assert.equal(await outcome(token, "uniswap_wrap_native", { amount: "1" }), "AUTH_FORBIDDEN");
});

test("a message may have every optional field", async () => {
  const token = await signIn({
    scheme: "http",
    statement: "I am here for quotes.",
    notBefore: new Date(),
    expirationTime: new Date(Date.now() + 600_000),
    requestId: "7",
    resources: [`${url}/a2a`],
  });
  assert.equal(await outcome(token, "data_get_chains"), "ok");
});
