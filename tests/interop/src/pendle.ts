// What Pendle's package publishes.

import { readPacked, type Release } from "./packed.ts";

/** The release that the devnet runs, which lists the router's present facets. */
export const PENDLE: Release = {
  spec: "@pendle/core-v2@6.11.0",
  sha512: "Q7h2KaYzYl8kZKNPe5qWKHYtdToVEL9FqCH0/5ab9/H34JBdutQoqo8hcggfaPYlziOOQ79dgbWfvyzMDJNQCw==",
};

/** The chains with markets. On Unichain and Avalanche Pendle only has PT of other chains. */
const WITH_MARKETS = [1, 10, 56, 8453, 42161];

export function pendleDeployment(release: Release, chainId: number): Record<string, unknown> {
  return JSON.parse(readPacked(release, `deployments/${chainId}-core.json`));
}

/** A chain's Pendle contracts, under the keys of `[contracts]`. */
export function pendleContracts(chainId: number): Record<string, string> {
  if (!WITH_MARKETS.includes(chainId)) return {};
  const deployed = pendleDeployment(PENDLE, chainId) as Record<string, string>;
  const factories = Object.entries(deployed).flatMap(([key, address]) => {
    const match = /^marketFactory(?:V(\d+))?$/.exec(key);
    return match ? [[`pendle_v${match[1] ?? 1}_market_factory`, address]] : [];
  });
  return {
    pendle_router: deployed.router,
    pendle_twap_oracle: deployed.pyYtLpOracle,
    ...Object.fromEntries(factories),
  };
}
