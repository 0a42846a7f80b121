// The plugins that the Rust test has exported and built, and the server that it has started.

import { variable } from "../mcp/trade.ts";

// A plugin's program inherits these, and they could name the developer's own wallet.
for (const name of Object.keys(process.env)) {
  if (name.startsWith("BARDO_")) delete process.env[name];
}

/** A plugin's module. Its types are generated, so they are checked where it is built. */
export function load(framework: string): Promise<any> {
  return import(`${variable("PLUGINS")}/${framework}/dist/index.js`);
}

export const command: string = variable("SERVER_PROGRAM");
export const home: string = variable("SERVER_HOME");
export const url: string = variable("SERVER_URL");
export const key: string = variable("SERVER_KEY");
