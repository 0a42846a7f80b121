// The live router's facets were built between two releases, and no package has that very build. So
// every call that the tools make must be the same in both. The devnet runs the later one.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Abi } from "viem";
import { readPacked, type Release } from "../src/packed.ts";
import { PENDLE, pendleDeployment } from "../src/pendle.ts";

const EARLIER: Release = {
  spec: "@pendle/core-v2@4.7.2",
  sha512: "45zA81aNACHSljw3GuFXy8Fe+QESNwduew3xmIFfEbBsmjTGjP3gokrZz71w3Md630TGKdaoT0YMCjkPJQkGsg==",
};

/** Pendle's name for each interface of the bindings. */
const INTERFACES = {
  Router: "IPAllActionV3",
  Oracle: "IPPYLpOracle",
  Factory: "IPMarketFactory",
  Pt: "IPPrincipalToken",
  Yt: "IPYieldToken",
  Sy: "IStandardizedYield",
};

const bindings = readFileSync(join(import.meta.dirname, "../../../catalog/yield/src/abi.rs"), "utf8");

function called(binding: string): string[] {
  const body = bindings.split(`interface ${binding} {`)[1]!.split("}")[0]!;
  return [...body.matchAll(/function (\w+)/g)].map((match) => match[1]!);
}

/** A function's inputs and outputs, with their names, which say what each position means. */
function shape(release: Release, contract: string, name: string): string | undefined {
  const path = `build/artifacts/contracts/interfaces/${contract}.sol/${contract}.json`;
  const abi: Abi = JSON.parse(readPacked(release, path)).abi;
  const found = abi.find((item) => item.type === "function" && item.name === name);
  return JSON.stringify(found, ["inputs", "outputs", "components", "name", "type"]);
}

test("the earlier release has the same router, on earlier facets", () => {
  const [then, now] = [EARLIER, PENDLE].map((release) => pendleDeployment(release, 1));
  assert.equal(then!.router, now!.router);
  assert.notDeepEqual(then!.routerFacets, now!.routerFacets);
});

for (const [binding, contract] of Object.entries(INTERFACES)) {
  test(`the calls of ${contract} are the same in both releases`, () => {
    assert.ok(called(binding).length > 0);
    for (const name of called(binding)) {
      const now = shape(PENDLE, contract, name);
      assert.ok(now, `${contract} has no ${name}`);
      assert.equal(shape(EARLIER, contract, name), now);
    }
  });
}
