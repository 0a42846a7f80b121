// The official client for A2A 1.0.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import {
  AgentCard,
  ListTasksRequest,
  SendMessageRequest,
  TaskPushNotificationConfig,
  TaskState,
  verifyAgentCardSignature,
  type Task,
} from "@a2a-js/sdk";
import { AgentCardResolver, ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { assertPriceEvent, assertQuote, fetchImpl, PRICE_FEED, QUOTE, url, webhook } from "./server.ts";

const transports = [new JsonRpcTransportFactory({ fetchImpl })];
const client = await new ClientFactory({ transports }).createFromUrl(url);
const tenant = "";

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
  assert.deepEqual((await client.getTask({ tenant, id: task.id })).artifacts, task.artifacts);
  const page = await client.listTasks(ListTasksRequest.fromJSON({ contextId: task.contextId }));
  assert.deepEqual(page.tasks.map(({ id }) => id), [task.id]);
});

test("verifies the card and the extended card, and no altered one", async (t) => {
  const verify = verifyAgentCardSignature(async (kid, jku) => {
    const { keys } = (await (await fetch(jku!)).json()) as { keys: { kid: string }[] };
    return keys.find((key) => key.kid === kid)!;
  });
  const card = await AgentCardResolver.default.resolve(url);
  assert.equal(card.securitySchemes.bearer?.scheme?.$case, "httpAuthSecurityScheme");
  // This SDK loses `securitySchemes` when it canonicalises a card that it has parsed already.
  const asServed = (parsed: AgentCard): AgentCard => AgentCard.toJSON(parsed) as AgentCard;
  await verify(asServed(card));
  const extended = await client.getAgentCard(undefined, (parsed) => verify(asServed(parsed)));
  assert.ok(extended.capabilities?.extensions[0]?.params?.tools.includes(QUOTE.tool));
  t.mock.method(console, "debug", () => {});
  await assert.rejects(verify(asServed({ ...card, name: "Another" })));
});

test("streams a quote", async () => {
  const kinds: unknown[] = [];
  for await (const { payload } of client.sendMessageStream(request({ data: QUOTE }))) {
    kinds.push(payload?.$case);
    if (payload?.$case === "artifactUpdate") {
      assertQuote(payload.value.artifact?.parts[0]?.content?.value);
    }
  }
  assert.deepEqual(kinds, ["task", "artifactUpdate", "statusUpdate"]);
});

test("follows a price until it cancels", async () => {
  const stream = client.sendMessageStream(request({ data: PRICE_FEED }));
  const task = (await stream.next()).value?.payload;
  assert.ok(task?.$case === "task");
  const update = (await stream.next()).value?.payload;
  assert.ok(update?.$case === "artifactUpdate");
  assertPriceEvent(update.value.artifact?.parts[0]?.content?.value);

  await client.cancelTask({ tenant, id: task.value.id, metadata: {} });
  const last = (await stream.next()).value?.payload;
  assert.ok(last?.$case === "statusUpdate");
  assert.equal(last.value.status?.state, TaskState.TASK_STATE_CANCELED);
  assert.ok((await stream.next()).done);
});

test("answers a question while it follows the task", async () => {
  const { id, status } = await send({ text: "Quote WETH to USDC with 100 bps slippage" });
  assert.equal(status?.state, TaskState.TASK_STATE_INPUT_REQUIRED);
  const stream = client.resubscribeTask({ tenant, id });
  assert.equal((await stream.next()).value?.payload?.$case, "task");
  assertQuote((await send({ text: "1" }, id)).artifacts[0]?.parts[0]?.content?.value);
  const kinds: unknown[] = [];
  for await (const { payload } of stream) kinds.push(payload?.$case);
  assert.deepEqual(kinds, ["statusUpdate", "artifactUpdate", "statusUpdate"]);
});

test("manages webhooks and cancels", async () => {
  const { id: taskId } = await send({ text: "hello" });
  const config = TaskPushNotificationConfig.fromJSON({ taskId, id: "hook", url: webhook });
  assert.deepEqual(await client.createTaskPushNotificationConfig(config), config);
  assert.deepEqual(await client.getTaskPushNotificationConfig(config), config);
  await client.deleteTaskPushNotificationConfig(config);
  const all = { tenant, taskId, pageSize: 0, pageToken: "" };
  assert.deepEqual((await client.listTaskPushNotificationConfig(all)).configs, []);

  const cancel = (id: string): Promise<Task> => client.cancelTask({ tenant, id, metadata: {} });
  assert.equal((await cancel(taskId)).status?.state, TaskState.TASK_STATE_CANCELED);
  await assert.rejects(cancel(taskId), { name: "TaskNotCancelableError" });
  await assert.rejects(cancel("unknown"), { name: "TaskNotFoundError" });
});
