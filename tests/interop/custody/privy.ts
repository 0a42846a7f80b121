// Has Privy's SDK ask the mock for what Bardo Tools asked, and checks Bardo's authorisation
// signatures against the bytes that the SDK would sign.

import assert from "node:assert/strict";
import { createPrivateKey, createPublicKey, verify } from "node:crypto";
import { PrivyClient, formatRequestForAuthorizationSignature } from "@privy-io/node";
import { formatViemTransaction } from "@privy-io/node/viem";
import { type Hex, parseTransaction } from "viem";

type Ethereum = ReturnType<ReturnType<PrivyClient["wallets"]>["ethereum"]>;

interface Exchange {
  headers: Record<string, string>;
  body: { params: Parameters<Ethereum["signTypedData"]>[1]["params"] };
  data: { signed_transaction?: Hex };
}

interface Input {
  apiUrl: string;
  appId: string;
  appSecret: string;
  walletId: string;
  key: string;
  exchanges: Exchange[];
}

const { walletId, key, exchanges, ...app }: Input = JSON.parse(process.argv[2]!);
const ethereum = new PrivyClient(app).wallets().ethereum();
const pkcs8 = Buffer.from(key.replace("wallet-auth:", ""), "base64");
const publicKey = createPublicKey(createPrivateKey({ key: pkcs8, format: "der", type: "pkcs8" }));

for (const { headers, body, data } of exchanges) {
  const [idempotency, expiry] = [headers["privy-idempotency-key"]!, headers["privy-request-expiry"]!];
  const common = {
    authorization_context: { authorization_private_keys: [key] },
    idempotency_key: idempotency,
    request_expiry: Number(expiry),
  };
  if (data.signed_transaction) {
    // The SDK leaves out a zero. Bardo states it, so that Privy has nothing to fill in.
    const zeros = { nonce: 0, value: "0x0", max_priority_fee_per_gas: "0x0" };
    const transaction = { ...zeros, ...formatViemTransaction(parseTransaction(data.signed_transaction)) };
    await ethereum.signTransaction(walletId, { ...common, params: { transaction } });
  } else {
    await ethereum.signTypedData(walletId, { ...common, params: body.params });
  }

  const payload = formatRequestForAuthorizationSignature({
    version: 1,
    method: "POST",
    url: `${app.apiUrl}/v1/wallets/${walletId}/rpc`,
    body,
    headers: {
      "privy-app-id": app.appId,
      "privy-idempotency-key": idempotency,
      "privy-request-expiry": expiry,
    },
  });
  const signature = Buffer.from(headers["privy-authorization-signature"]!, "base64");
  assert.ok(verify("sha256", payload, publicKey, signature));
}
