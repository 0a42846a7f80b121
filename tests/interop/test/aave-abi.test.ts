// Aave's pools are upgraded in place, so the devnet's version need not be the live one. The address
// book ships the interface of the pools that it lists.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { parseAbi, type Abi, type AbiParameter } from "viem";

const BINDINGS = join(import.meta.dirname, "../../../catalog/lending/src/aave/abi.rs");
const require = createRequire(import.meta.url);

function types(parameters: readonly AbiParameter[]): string {
  return parameters.map((it) => ("components" in it ? `(${types(it.components)})` : it.type)).join();
}

function signatures(abi: Abi): string[] {
  return abi.flatMap((it) =>
    it.type === "function" ? [`${it.name}(${types(it.inputs)}) -> (${types(it.outputs)})`] : [],
  );
}

test("every call to Aave is in the interface of the live contracts", () => {
  const declarations = readFileSync(BINDINGS, "utf8").match(/struct \w+ \{[^}]*\}|function [^;]*/g) ?? [];
  const ours = signatures(parseAbi(declarations.map((text) => text.replace(/\s+/g, " "))));
  const live = ["IPool", "IPoolAddressesProvider", "IAaveOracle"].flatMap((name) =>
    signatures(require(`@aave-dao/aave-address-book/abis/${name}`)[`${name}_ABI`]),
  );
  assert.ok(ours.length > 20);
  // The address book's interface is older than version 3.7, whose one new call may fail.
  const newer = ["getIsEModeCategoryIsolated(uint8) -> (bool)"];
  assert.deepEqual(ours.filter((signature) => !live.includes(signature)), newer);
});
