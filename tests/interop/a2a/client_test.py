"""The official Python client, against the server that the Rust test has started on a devnet."""

import os
import unittest
import uuid
from typing import Any

import httpx
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, create_client
from a2a.utils.errors import TaskNotFoundError
from a2a.utils.signing import create_signature_verifier
from google.protobuf.json_format import MessageToDict, ParseDict
from jwt import PyJWKSet

URL = os.environ["A2A_URL"]
# The client sends the integer as 100.0.
ARGUMENTS = {"token_in": "WETH", "token_out": "USDC", "amount": "1", "slippage_bps": 100}
QUOTE = {"data": {"tool": "uniswap_get_quote", "arguments": ARGUMENTS}}


class Client(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self) -> None:
        headers = {"Authorization": f"Bearer {os.environ['A2A_KEY']}"}
        self.http = await self.enterAsyncContext(httpx.AsyncClient(headers=headers, timeout=120))
        self.client = await create_client(URL, ClientConfig(streaming=False, httpx_client=self.http))

    async def send(self, part: dict[str, Any], task_id: str = "") -> list[types.StreamResponse]:
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [part], "taskId": task_id}
        request = ParseDict({"message": message}, types.SendMessageRequest())
        return [event async for event in self.client.send_message(request)]

    def assert_quote(self, artifact: types.Artifact) -> None:
        quote = MessageToDict(artifact.parts[0].data)
        bought = int(quote["amount_out"]["raw"])
        self.assertGreater(bought, 1000_000000)
        self.assertEqual(int(quote["min_amount_out"]["raw"]), bought * 99 // 100)

    async def test_gets_a_quote_and_finds_it_again(self) -> None:
        [event] = await self.send(QUOTE)
        self.assert_quote(event.task.artifacts[0])
        task = await self.client.get_task(types.GetTaskRequest(id=event.task.id))
        self.assertEqual(task.artifacts, event.task.artifacts)
        page = await self.client.list_tasks(types.ListTasksRequest(context_id=task.context_id))
        self.assertEqual([listed.id for listed in page.tasks], [task.id])
        with self.assertRaises(TaskNotFoundError):
            await self.client.get_task(types.GetTaskRequest(id="unknown"))

    async def test_streams_a_question_and_its_answer(self) -> None:
        self.client = await create_client(URL, ClientConfig(httpx_client=self.http))
        first, asked = await self.send({"text": "Quote WETH to USDC with 100 bps slippage"})
        self.assertEqual(asked.status_update.status.state, types.TaskState.TASK_STATE_INPUT_REQUIRED)
        _, result, end = await self.send({"text": "1"}, first.task.id)
        self.assert_quote(result.artifact_update.artifact)
        self.assertEqual(end.status_update.status.state, types.TaskState.TASK_STATE_COMPLETED)

    async def test_sets_a_webhook_and_cancels(self) -> None:
        [event] = await self.send({"text": "hello"})
        config = types.TaskPushNotificationConfig(task_id=event.task.id, id="hook", url=os.environ["A2A_WEBHOOK"])
        self.assertEqual(await self.client.create_task_push_notification_config(config), config)
        task = await self.client.cancel_task(types.CancelTaskRequest(id=event.task.id))
        self.assertEqual(task.status.state, types.TaskState.TASK_STATE_CANCELED)

    async def test_verifies_the_card_and_the_extended_card(self) -> None:
        keys = PyJWKSet.from_json((await self.http.get(f"{URL}/.well-known/agent-card-keys.json")).text)
        verify = create_signature_verifier(lambda kid, _: keys[kid], ["ES256"])
        resolver = A2ACardResolver(self.http, URL)
        card = await resolver.get_agent_card(http_kwargs={"headers": {"A2A-Version": "1.0"}})
        verify(card)
        extended = await self.client.get_extended_agent_card(types.GetExtendedAgentCardRequest())
        verify(extended)
        self.assertIn("uniswap_get_quote", extended.capabilities.extensions[0].params["tools"])


if __name__ == "__main__":
    unittest.main()
