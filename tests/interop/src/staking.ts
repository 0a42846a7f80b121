// What the packages of Lido and Symbiotic publish.

import type { Abi } from "viem";
import { loadPacked, readPacked } from "./packed.ts";

const LIDO = {
  spec: "@lidofinance/lido-ethereum-sdk@4.9.0",
  sha512: "eFws5OWEA7dIE6ge4sElmeHhW0XeNuiOz3JTLMl0jg3XJLSr6YasR06Dng1I16MlPvZbIun7+3IScvlnq2X2Ng==",
};
const SYMBIOTIC = {
  spec: "@symbioticfi/core@1.0.3",
  sha512: "YBMv1XoP3RxZeNDmEUsNQzF3i70Pa16WiauZF/zLWUJ6VQ6KLTFqE/4TIvbZKuy0jaF0+dMsXgg8bw0h9mpEwA==",
};

/** The ABI that one module of Lido's SDK exports. */
export function lidoAbi(module: string): Abi {
  const imports = { "../../core/abi/permit.js": { permitAbi: [] } };
  return Object.values(loadPacked<Record<string, Abi>>(LIDO, `dist/cjs/${module}.js`, imports))[0]!;
}

/** Ethereum's staking contracts, under the keys of `[contracts]`. */
export function stakingContracts(tokens: { symbol?: string; address: string }[]) {
  const token = (symbol: string) => tokens.find((token) => token.symbol === symbol)?.address;
  const constants = readPacked(SYMBIOTIC, "test/integration/SymbioticCoreConstants.sol");
  return {
    lido_steth: token("stETH"),
    lido_wsteth: token("wstETH"),
    symbiotic_vault_factory: /chainid == 1\) \{[^}]*?VaultFactory\((\w+)\)/.exec(constants)?.[1],
    // No npm package ships these: Lido's SDK asks the chain, and EigenLayer's is a crate.
    lido_withdrawal_queue: undefined,
    eigenlayer_delegation_manager: undefined,
    eigenlayer_strategy_manager: undefined,
    eigenlayer_steth_strategy: undefined,
  };
}
