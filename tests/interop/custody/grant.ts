// Grants a Golem's session key a delegation, or revokes one. See docs/custody.md.
// It needs only viem and @metamask/smart-accounts-kit, so that an owner can run a copy anywhere.

import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import {
  BalanceChangeType,
  type Delegation,
  ROOT_AUTHORITY,
  contracts,
  getSmartAccountsEnvironment,
  signDelegation,
} from "@metamask/smart-accounts-kit";
import { createCaveatBuilder } from "@metamask/smart-accounts-kit/utils";
import * as viem from "viem";
import { privateKeyToAccount } from "viem/accounts";

// The kit reports its use to MetaMask unless it is told not to.
process.env.DO_NOT_TRACK = "1";

const DEVNET = 31337;

const { values: options } = parseArgs({
  options: {
    delegate: { type: "string" },
    cap: { type: "string", multiple: true, default: [] },
    calls: { type: "string" },
    days: { type: "string" },
    out: { type: "string" },
    revoke: { type: "string" },
  },
});

function fail(message: string): never {
  console.error(`error: ${message}`);
  process.exit(1);
}

function required(name: string, value: string | undefined): string {
  return value?.trim() || fail(`${name} is missing.`);
}

function count(name: string, value: string | undefined): number {
  const digits = required(name, value);
  return /^[1-9]\d{0,8}$/.test(digits) ? Number(digits) : fail(`${name} is a whole number from 1.`);
}

function address(name: string, value: string | undefined): viem.Address {
  const text = required(name, value);
  return viem.isAddress(text) ? text : fail(`${name} is not an address, or fails its checksum.`);
}

const digits = required("OWNER_KEY", process.env.OWNER_KEY).replace(/^0x/i, "");
if (!/^[0-9a-f]{64}$/i.test(digits)) fail("OWNER_KEY is not 64 hex digits.");
const privateKey: viem.Hex = `0x${digits}`;
const account = privateKeyToAccount(privateKey);
const transport = viem.http(required("RPC_URL", process.env.RPC_URL));
const client = viem.createWalletClient({ account, transport }).extend(viem.publicActions);

// viem's full report of an error quotes the endpoint, which may hold a key.
process.on("uncaughtException", (error: Error) =>
  fail(error instanceof viem.BaseError ? `${error.shortMessage} ${error.details}` : error.message),
);

const chainId = await client.getChainId();
// The devnet has the contracts at Ethereum's addresses.
const environment = getSmartAccountsEnvironment(chainId === DEVNET ? 1 : chainId);
const delegationManager = environment.DelegationManager;

async function mined(hash: viem.Hex): Promise<void> {
  const { status } = await client.waitForTransactionReceipt({ hash });
  if (status !== "success") fail(`The transaction ${hash} reverted.`);
}

/** Makes a plain account a MetaMask smart account, with EIP-7702. */
async function upgrade(): Promise<void> {
  const contractAddress = environment.implementations.EIP7702StatelessDeleGatorImpl!;
  const code = await client.getCode({ address: account.address });
  if (code === viem.concat(["0xef0100", contractAddress]).toLowerCase()) return;
  if (code) fail("This is another maker's smart account. Use a new account.");
  const authorizationList = [await client.signAuthorization({ contractAddress, executor: "self" })];
  await mined(await client.sendTransaction({ chain: null, to: account.address, authorizationList }));
}

/** The decimals of a token, or of the native coin, and how much of it the account holds. */
async function holding(token: viem.Address | undefined): Promise<[number, bigint]> {
  if (!token) return [18, await client.getBalance({ address: account.address })];
  const erc20 = viem.getContract({ address: token, abi: viem.erc20Abi, client });
  return Promise.all([erc20.read.decimals(), erc20.read.balanceOf([account.address])]);
}

async function grant(): Promise<void> {
  const [delegate, out] = [address("--delegate", options.delegate), required("--out", options.out)];
  const { timestamp } = await client.getBlock();
  const now = Math.max(Number(timestamp), Math.floor(Date.now() / 1000));
  const beforeThreshold = now + count("--days", options.days) * 86_400;
  const caveats = createCaveatBuilder(environment)
    .addCaveat("timestamp", { afterThreshold: 0, beforeThreshold })
    .addCaveat("limitedCalls", { limit: count("--calls", options.calls) });

  if (options.cap.length === 0) fail("Give a --cap for each token that the account holds.");
  for (const cap of options.cap) {
    const [name = "", amount = ""] = cap.split("=").map((part) => part.trim());
    if (!/^\d+(\.\d+)?$/.test(amount)) fail("A --cap is TOKEN=AMOUNT, such as native=0.5.");
    const tokenAddress = name.toLowerCase() === "native" ? undefined : address("A --cap's token", name);
    const [decimals, held] = await holding(tokenAddress);
    const balance = viem.parseUnits(amount, decimals);
    if (held < balance) fail(`The account holds less than the cap ${cap}, so every call would fail.`);
    const terms = { recipient: account.address, balance, changeType: BalanceChangeType.Decrease };
    if (tokenAddress) caveats.addCaveat("erc20BalanceChange", { ...terms, tokenAddress });
    else caveats.addCaveat("nativeBalanceChange", terms);
  }

  await upgrade();
  // Not createDelegation: each of its scopes has a caveat that refuses a batch.
  const delegation = {
    delegate,
    delegator: account.address,
    authority: ROOT_AUTHORITY,
    caveats: caveats.build(),
    salt: viem.toHex(randomBytes(32)),
  } as const;
  const signature = await signDelegation({ privateKey, delegation, delegationManager, chainId });
  // An older delegation can be revoked only with its file, so that is never replaced.
  writeFileSync(out, JSON.stringify({ ...delegation, signature }, null, 2), { flag: "wx" });
  console.log(`${account.address} has delegated to ${delegate} on chain ${chainId}: ${out}`);
}

async function revoke(file: string): Promise<void> {
  const delegation: Delegation = JSON.parse(readFileSync(file, "utf8"));
  const data = contracts.DelegationManager.encode.disableDelegation({ delegation });
  await mined(await client.sendTransaction({ chain: null, to: delegationManager, data }));
  console.log(`${file} is revoked on chain ${chainId}.`);
}

await (options.revoke ? revoke(options.revoke) : grant());
