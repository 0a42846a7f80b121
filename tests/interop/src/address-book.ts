// Reads the chain files that the Rust crates compile in.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "smol-toml";

const FOLDER = join(import.meta.dirname, "../../../bardo-tools/runtime/chains");

export interface Token {
  address: string;
  decimals: number;
  name: string;
  price: { feed: string; heartbeat: number } | { twap: string };
}

export interface Chain {
  id: number;
  block_time_ms: number;
  read_only?: boolean;
  hubs: string[];
  native: { symbol: string; name: string; wrapped: string; is_token?: boolean };
  contracts: Record<string, string>;
  tokens: Record<string, Token>;
}

/** Every chain by name. The Rust parser is what validates the files' shape. */
export function readAddressBook(): Record<string, Chain> {
  return Object.fromEntries(
    readdirSync(FOLDER)
      .filter((file) => file.endsWith(".toml"))
      .map((file) => [
        basename(file, ".toml"),
        parse(readFileSync(join(FOLDER, file), "utf8")) as unknown as Chain,
      ]),
  );
}
