// Resolves the Agent Card at CARD_URL, pays for a quote, and prints the endpoint that gave it.

import { wrapFetchWithPayment } from "@x402/fetch";

import { variable } from "../mcp/trade.ts";
import { client, getQuote } from "./paying.ts";

const response = await fetch(variable("CARD_URL"), { headers: { "A2A-Version": "1.0" } });
const card = (await response.json()) as { supportedInterfaces: [{ url: string }] };
const [{ url }] = card.supportedInterfaces;
await getQuote(wrapFetchWithPayment(fetch, client()), url);
console.log(url);
