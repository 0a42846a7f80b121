// Calls the server that the Rust test has started, through the official A2A client.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { SendMessageRequest } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";

export const url: string =
  process.env["A2A_URL"] ?? assert.fail("Run this suite with: cargo test -p bardo-a2a auth");

const client = await new ClientFactory().createFromUrl(url);

/** The code of the error that a call ends with, or "ok". */
export async function outcome(token: string, tool: string, args: object = {}): Promise<string> {
  const parts = [{ data: { tool, arguments: args } }];
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts };
  const task = await client.sendMessage(SendMessageRequest.fromJSON({ message }), {
    serviceParameters: { Authorization: `Bearer ${token}` },
  });
  assert.ok("status" in task);
  if (task.artifacts.length > 0) {
    return "ok";
  }
  const data = task.status?.message?.parts[0]?.content?.value as { error: { code: string } };
  return data.error.code;
}

/** The JSON body of a reply that must be a success. */
export async function body<T>(reply: Promise<Response>): Promise<T> {
  const response = await reply;
  const text = await response.text();
  assert.ok(response.ok, text);
  return JSON.parse(text) as T;
}
