// Every address in the chain files must equal one from a maker's package or from DOCUMENTED.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { getAddress } from "viem/utils";
import { readAddressBook, type Chain } from "../src/address-book.ts";
import * as makers from "../src/makers.ts";
import type { ChainName, ListedToken } from "../src/makers.ts";

/** Addresses that no package ships, by the source that confirms them: [chain, entry, address]. */
const DOCUMENTED: Record<string, [ChainName, string, string][]> = {
  "Uniswap/docs at 8c5d09e, docs/contracts/v3/reference/deployments/": [
    ["ethereum", "v3_tick_lens", "0xbfd8137f7d1516D3ea5cA83523914859ec47F573"],
    ["optimism", "v3_tick_lens", "0xbfd8137f7d1516D3ea5cA83523914859ec47F573"],
    ["polygon", "v3_tick_lens", "0xbfd8137f7d1516D3ea5cA83523914859ec47F573"],
    ["unichain", "v3_quoter", "0x385a5cf5f83e99f7bb2852b6a19c3538b9fa7658"],
  ],
  "erc-8004/erc-8004-contracts at b9e466c, README.md": (
    ["ethereum", "optimism", "bnb", "polygon", "base", "arbitrum", "celo", "avalanche"] as const
  ).flatMap((chain): [ChainName, string, string][] => [
    [chain, "erc8004_identity", "0x8004A169FB4a3325136EB29fA0ceB6D2e539a432"],
    [chain, "erc8004_reputation", "0x8004BAa17C55a88189AE136b182e5fdA19dE9b63"],
  ]),
  "lidofinance/core at 372b02e, deployed-mainnet.json": [
    ["ethereum", "lido_withdrawal_queue", "0x889edC2eDab5f40e902b864aD4d7AdE8E412F9B1"],
  ],
  "the crate eigen-testing-utils 2.0.0, src/mainnet_constants.rs": [
    ["ethereum", "eigenlayer_delegation_manager", "0x39053D51B77DC0d36036Fc1fCc8Cb819df8Ef37A"],
    ["ethereum", "eigenlayer_strategy_manager", "0x858646372CC42E1A627fcE94aa7A7033e7CF075A"],
    ["ethereum", "eigenlayer_steth_strategy", "0x93c4b944D05dfe6df7645A86cd2206016c51564D"],
  ],
  "smartcontractkit/documentation at 09b8d5f, src/content/data-feeds/l2-sequencer-feeds.mdx": [
    ["celo", "sequencer_feed", "0x4CD491Dc27C8B0BbD10D516A502856B786939d18"],
  ],
  "redstone-finance/redstone-oracles-monorepo at b9dea4f, unichainMultiFeed.json": [
    ["unichain", "ETH__USD", "0xe8D9FbC10e00ecc9f0694617075fDAF657a76FB2"],
    ["unichain", "USDC__USD", "0xD15862FC3D5407A03B696548b6902D6464A69b8c"],
    ["unichain", "USDT__USD", "0x58fa68A373956285dDfb340EDf755246f8DfCA16"],
    ["unichain", "UNI__USD", "0xf1454949C6dEdfb500ae63Aa6c784Aa1Dde08A6c"],
  ],
  "redstone-finance/redstone-oracles-monorepo, blastEth.json until ed4b5ba removed it": [
    ["blast", "ETH__USD", "0x0af23B08bcd8AD35D1e8e8f2D2B779024Bd8D24A"],
  ],
};

/** Tokens that the first list to know their symbol does not settle. */
const LISTED_AS: Record<string, [keyof typeof makers.TOKEN_LISTS, string]> = {
  "arbitrum USDT": ["uniswap", "USDT0"],
  "celo WETH": ["aave", "WETH"],
};

/** Feeds not named `<symbol>__USD`, by symbol or by chain and symbol. */
const FEED_NAMES: Record<string, string> = {
  WETH: "ETH__USD",
  WBNB: "BNB__USD",
  WAVAX: "AVAX__USD",
  WPOL: "MATIC__USD",
  BTCB: "BTC__USD",
  "BTC.b": "BTC__USD",
  "DAI.e": "DAI__USD",
  "USDC.e": "USDC__USD",
  USDT0: "USDT__USD",
  "ethereum WBTC": "BTC__USD",
  "ethereum wstETH": "wstETH__USD_Calculated",
};

const book = readAddressBook();
const documentedRows = Object.values(DOCUMENTED).flat();

/** An entry's address, checksummed, so that comparing with it checks the file's checksum too. */
function confirmed(chain: ChainName, entry: string, packaged: string | undefined) {
  const documented = documentedRows.find((row) => row[0] === chain && row[1] === entry)?.[2];
  assert.ok(!(packaged && documented), `a package ships ${entry}: drop it from DOCUMENTED`);
  const address = packaged ?? documented;
  return address && getAddress(address);
}

function listedToken(chain: ChainName, symbol: string): ListedToken {
  const { id } = makers.CHAINS[chain].definition;
  const [only, listedSymbol = symbol] = LISTED_AS[`${chain} ${symbol}`] ?? [];
  const lists: ListedToken[][] = only
    ? [makers.TOKEN_LISTS[only]]
    : Object.values(makers.TOKEN_LISTS);
  const matches = lists
    .map((list) => list.filter((token) => token.chainId === id && token.symbol === listedSymbol))
    .find((found) => found.length > 0);
  assert.ok(matches?.[0], `no package lists ${symbol}`);
  assert.equal(matches.length, 1, `${symbol} is ambiguous in the first list that has it`);
  return matches[0];
}

function feedName(chain: ChainName, symbol: string): string {
  return FEED_NAMES[`${chain} ${symbol}`] ?? FEED_NAMES[symbol] ?? `${symbol}__USD`;
}

function feeds(chain: Chain) {
  return Object.entries(chain.tokens).flatMap(([symbol, { price }]) =>
    "feed" in price ? [{ symbol, ...price }] : [],
  );
}

test("there is one file for each chain", () => {
  assert.deepEqual(Object.keys(book).sort(), Object.keys(makers.CHAINS).sort());
});

test("every documented address is in use", () => {
  for (const [name, entry] of documentedRows) {
    const chain = book[name]!;
    const isFeed = feeds(chain).some(({ symbol }) => feedName(name, symbol) === entry);
    assert.ok(isFeed || entry in chain.contracts, `${name} has no ${entry}`);
  }
});

for (const [name, chain] of Object.entries(book) as [ChainName, Chain][]) {
  describe(name, () => {
    test("id, coin and block time are viem's", () => {
      const { id, nativeCurrency, blockTime } = makers.CHAINS[name].definition;
      assert.equal(chain.id, id);
      assert.equal(chain.native.symbol, nativeCurrency.symbol);
      assert.equal(chain.block_time_ms, blockTime);
    });

    test("contracts are the makers', with none missing", () => {
      const expected = Object.entries(makers.contracts(name))
        .map(([key, packaged]) => [key, confirmed(name, key, packaged)])
        .filter(([, address]) => address);
      assert.deepEqual({ ...chain.contracts }, Object.fromEntries(expected));
    });

    test("it is read-only exactly if it lacks Universal Router 2.0", () => {
      assert.equal(chain.read_only ?? false, !chain.contracts.universal_router);
    });

    test("tokens have their listed address and decimals", () => {
      for (const [symbol, { address, decimals }] of Object.entries(chain.tokens)) {
        const listed = listedToken(name, symbol);
        assert.deepEqual(
          { symbol, address, decimals },
          { symbol, address: getAddress(listed.address), decimals: listed.decimals },
        );
      }
    });

    test("each feed prices its own token in USD", () => {
      for (const { symbol, feed, heartbeat } of feeds(chain)) {
        const pair = feedName(name, symbol);
        const expected = confirmed(name, pair, makers.chainlinkFeed(name, pair));
        assert.deepEqual({ symbol, feed }, { symbol, feed: expected });
        assert.ok(heartbeat > 0 && heartbeat <= 86_400, `${symbol}: heartbeat of ${heartbeat} s`);
      }
    });

    test("a token without a feed has a TWAP against one with a feed", () => {
      const fed = feeds(chain).map(({ symbol }) => symbol);
      for (const [symbol, { price }] of Object.entries(chain.tokens)) {
        assert.ok("twap" in price ? fed.includes(price.twap) : fed.includes(symbol), symbol);
      }
    });

    test("the wrapped coin is the one the router wraps", () => {
      const { symbol, wrapped, is_token } = chain.native;
      assert.ok(wrapped in chain.tokens, `${wrapped} is not listed`);
      assert.equal(is_token ?? false, name === "celo");
      if (is_token) assert.equal(wrapped, symbol);
      else assert.equal(chain.tokens[wrapped]!.address, getAddress(makers.wrappedCoin(name)!));
    });

    test("hubs are three to five listed tokens, the wrapped coin first", () => {
      const { hubs } = chain;
      assert.ok(hubs.length >= 3 && hubs.length <= 5, `${hubs.length} hubs`);
      assert.deepEqual(hubs, [...new Set(hubs)].filter((hub) => hub in chain.tokens));
      assert.equal(hubs[0], chain.native.wrapped);
    });
  });
}
