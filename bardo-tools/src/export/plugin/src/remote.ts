// A server's `/mcp`.

import { BardoError, type Connection, type Failure, MCP_VERSION, type Reply } from "./protocol.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export function remote(url = "", typedKey = ""): Connection {
  const key = typedKey.trim();
  // `fetch` would refuse these too, with the key in its message.
  if (!/^[ -~]+$/.test(key)) throw invalid("A server needs a `key`, of one line.");
  if (!URL.canParse(url)) throw invalid("A `key` needs its server's `url`, as in https://tools.example.com.");
  const { origin, protocol, hostname } = new URL(url);
  if (protocol !== "https:" && !(protocol === "http:" && LOOPBACK.test(hostname))) {
    throw invalid("Beyond this machine, `url` must begin with https://.");
  }

  return async (request) => {
    const response = await fetch(`${origin}/mcp`, {
      method: "POST",
      redirect: "error",
      headers: {
        Accept: "application/json, text/event-stream",
        Authorization: `Bearer ${key}`,
        "Content-Type": "application/json",
        "Mcp-Method": request.method,
        "Mcp-Name": request.params.name,
        "Mcp-Protocol-Version": MCP_VERSION,
      },
      body: JSON.stringify(request),
    }).catch(() => {
      throw BardoError.lost(`${origin} did not answer.`);
    });
    const body = (await response.json().catch(() => null)) as (Reply & { jsonrpc?: string }) | null;
    if (body?.jsonrpc) return body;
    if (body?.error?.message) throw new BardoError(body as Failure);
    throw BardoError.lost(`${origin} answered with HTTP ${response.status}, and not in MCP.`);
  };
}

function invalid(message: string): BardoError {
  return BardoError.of("CONFIG_INVALID", message);
}
