// The official client for A2A 1.0.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { SendMessageRequest, TaskState, type Task } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { assertQuote, fetchImpl, QUOTE, url } from "./server.ts";

const transports = [new JsonRpcTransportFactory({ fetchImpl })];
const client = await new ClientFactory({ transports }).createFromUrl(url);

function request(part: object, taskId?: string): SendMessageRequest {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [part], taskId };
  return SendMessageRequest.fromJSON({ message });
}

async function send(part: object, taskId?: string): Promise<Task> {
  const answer = await client.sendMessage(request(part, taskId));
  assert.ok("status" in answer);
  return answer;
}

test("finds the card and gets a quote", async () => {
  assert.equal(client.protocolVersion, "1.0");
  const task = await send({ data: QUOTE });
  assert.equal(task.status?.state, TaskState.TASK_STATE_COMPLETED);
  assertQuote(task.artifacts[0]?.parts[0]?.content?.value);
});
