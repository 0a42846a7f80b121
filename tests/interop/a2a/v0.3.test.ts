// The official client for A2A 0.3.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import type { Artifact, MessageSendParams, Part, Task } from "a2a-js-sdk-0.3";
import { ClientFactory, JsonRpcTransportFactory, TaskNotFoundError } from "a2a-js-sdk-0.3/client";
import { assertPriceEvent, assertQuote, fetchImpl, PRICE_FEED, QUOTE, url, webhook } from "./server.ts";

const transports = [new JsonRpcTransportFactory({ fetchImpl })];
const client = await new ClientFactory({ transports }).createFromUrl(url);

function request(part: Part, taskId?: string): MessageSendParams {
  return { message: { kind: "message", messageId: randomUUID(), role: "user", parts: [part], taskId } };
}

async function send(part: Part, taskId?: string): Promise<Task> {
  const answer = await client.sendMessage(request(part, taskId));
  assert.ok(answer.kind === "task");
  return answer;
}

function assertQuoteIn(artifact?: Artifact): void {
  const part = artifact?.parts[0];
  assert.ok(part?.kind === "data");
  assertQuote(part.data);
}

test("finds the card and gets a quote", async () => {
  const card = await client.getAgentCard();
  assert.ok(card.skills.some(({ id }) => id === "uniswap-trading"));
  const task = await send({ kind: "data", data: QUOTE });
  assertQuoteIn(task.artifacts?.[0]);
  assert.equal((await client.getTask({ id: task.id })).status.state, "completed");
  await assert.rejects(client.getTask({ id: "unknown" }), TaskNotFoundError);
});

test("streams a quote", async () => {
  const kinds: string[] = [];
  for await (const event of client.sendMessageStream(request({ kind: "data", data: QUOTE }))) {
    kinds.push(event.kind);
    if (event.kind === "artifact-update") assertQuoteIn(event.artifact);
  }
  assert.deepEqual(kinds, ["task", "artifact-update", "status-update"]);
});

test("follows a price until it cancels", async () => {
  const kinds: string[] = [];
  for await (const event of client.sendMessageStream(request({ kind: "data", data: PRICE_FEED }))) {
    kinds.push(event.kind);
    if (event.kind !== "artifact-update") continue;
    const part = event.artifact.parts[0];
    assert.ok(part?.kind === "data");
    assertPriceEvent(part.data);
    await client.cancelTask({ id: event.taskId });
  }
  assert.deepEqual(kinds, ["task", "artifact-update", "status-update"]);
});

test("answers a question with a call", async () => {
  const { id, status } = await send({ kind: "text", text: "quote" });
  assert.equal(status.state, "input-required");
  assert.equal((await client.resubscribeTask({ id }).next()).value?.kind, "task");
  assertQuoteIn((await send({ kind: "data", data: QUOTE }, id)).artifacts?.[0]);
});

test("manages webhooks and cancels", async () => {
  const { id } = await send({ kind: "text", text: "hello" });
  const config = { taskId: id, pushNotificationConfig: { id: "hook", url: webhook } };
  assert.deepEqual(await client.setTaskPushNotificationConfig(config), config);
  assert.deepEqual(await client.getTaskPushNotificationConfig({ id }), config);
  assert.deepEqual(await client.listTaskPushNotificationConfig({ id }), [config]);
  await client.deleteTaskPushNotificationConfig({ id, pushNotificationConfigId: "hook" });
  assert.deepEqual(await client.listTaskPushNotificationConfig({ id }), []);
  assert.equal((await client.cancelTask({ id })).status.state, "canceled");
});
