// Lido runs only as a stand-in. So all that the stand-in declares, and all that the tools call, must
// be in Lido's SDK, with the same types, indexed fields and payability.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parseAbi, type Abi, type AbiParameter } from "viem";
import { lidoAbi } from "../src/staking.ts";

const STETH = lidoAbi("core/abi/lido");
const WSTETH = [...lidoAbi("wrap/abi/wsteth"), ...lidoAbi("erc20/abi/erc20abi")];
const QUEUE = [
  // This copy of the events does not index an NFT's id, as ERC-721 and the other copy do.
  ...lidoAbi("withdraw/abi/withdrawalQueue").filter(({ type }) => type !== "event"),
  ...lidoAbi("unsteth/abi/unsteth-abi"),
];

const read = (path: string) => readFileSync(join(import.meta.dirname, "../../..", path), "utf8");
const standIn = read("bardo-tools/devnet/contracts/Lido.sol");
const bindings = read("catalog/staking/src/abi.rs");

/** The public declarations of one contract or interface, each of which is on one line. */
function declared(source: string, name: string): Abi {
  const body = new RegExp(`^( *)[a-z ]+ ${name}\\b.*\\{\\n([^]*?)^\\1\\}`, "m").exec(source)![2]!;
  const lines = body.split("\n").map((line) => line.trim().replace(/(;| \{)$/, ""));
  const isPublic = (line: string) => /^(struct|event|error) |\b(external|public)\b/.test(line);
  return parseAbi(lines.filter((line) => !line.startsWith("//") && isPublic(line)));
}

function types(parameters: readonly (AbiParameter & { indexed?: boolean })[]): string {
  const type = (it: AbiParameter) => ("components" in it ? types(it.components) : "") + it.type;
  return `(${parameters.map((it) => type(it) + (it.indexed ? " indexed" : "")).join()})`;
}

function shapes(abi: Abi): string[] {
  return abi.flatMap((item) => {
    if (!("name" in item)) return [];
    const head = `${item.type} ${item.name}${types(item.inputs)}`;
    if (item.type !== "function") return [head];
    return [`${head} ${types(item.outputs)}${item.stateMutability === "payable" ? " payable" : ""}`];
  });
}

const CASES: [string, string, Abi, string[]][] = [
  [standIn, "Fungible", STETH, []],
  [standIn, "Fungible", WSTETH, []],
  [standIn, "StEth", STETH, ["function report(int64,bool) ()"]],
  [standIn, "WstEth", WSTETH, []],
  [standIn, "WithdrawalQueue", QUEUE, []],
  [bindings, "IStEth", STETH, []],
  [bindings, "IWstEth", WSTETH, []],
  [bindings, "IQueue", QUEUE, []],
];

for (const [source, name, published, extra] of CASES) {
  test(`${name} declares only what Lido does`, () => {
    const [own, known] = [shapes(declared(source, name)), shapes(published)];
    assert.ok(own.length >= 2, `found only ${own}`);
    assert.deepEqual(
      own.filter((shape) => !known.includes(shape)),
      extra,
    );
  });
}
