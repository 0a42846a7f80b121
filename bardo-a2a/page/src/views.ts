// A tool's line in the list, its page, and the page that is shown when none is chosen.

import { type Catalog, type Tool, kindOf, summaryOf } from "./catalog.ts";
import { type Child, badge, folded, h, json, prose } from "./dom.ts";
import { tree } from "./schema.ts";
import { trial } from "./trial.ts";

function link(name: string, ...children: Child[]): HTMLElement {
  return h("a", { href: `#${name}` }, ...children);
}

function price(tool: Tool): string | undefined {
  return tool.price && (tool.price.value === "0" ? "free" : `${tool.price.value} USDC`);
}

export function line(tool: Tool): HTMLElement {
  const [kind, cost] = [kindOf(tool), price(tool)];
  const marks = [kind !== "read" && badge(kind, kind), cost && h("span", { class: "price" }, cost)];
  const head = h("span", { class: "head" }, h("code", {}, tool.name), ...marks);
  return h("li", {}, link(tool.name, head, h("span", { class: "about" }, ...prose(summaryOf(tool)))));
}

export function detail(tool: Tool, key: () => string): HTMLElement {
  const { deprecated, input_schema, output_schema, event_schema } = tool;
  const [kind, cost] = [kindOf(tool), price(tool)];
  const badges = [
    badge(kind, kind),
    badge(tool.category),
    badge(tool.public ? "public" : "needs a key"),
    tool.exit && badge("exit"),
    tool.risk && badge(`risk: ${tool.risk.replace("_", " ")}`, "bad"),
    cost && badge(cost, "paid"),
  ];
  return h(
    "article",
    {},
    h("a", { href: "#", class: "back" }, "← All tools"),
    h("h1", {}, h("code", {}, tool.name)),
    h("p", { class: "badges" }, ...badges),
    deprecated && h("p", { class: "warning" }, `It may be gone from ${deprecated.sunset}. `, ...prose(deprecated.note)),
    ...tool.description.split("\n\n").map((text) => h("p", { class: "lead" }, ...prose(text))),
    h("h2", {}, "Parameters"),
    trial(tool, key),
    folded("Input schema as JSON", json(input_schema)),
    h("h2", {}, kind === "write" ? "Result of a commit" : "Result"),
    tree(output_schema),
    folded("Output schema as JSON", json(output_schema)),
    event_schema && h("h2", {}, "Each event"),
    event_schema && tree(event_schema),
  );
}

export function overview({ version, tools, model_tools, skills, x402 }: Catalog): HTMLElement {
  const fact = (name: string, ...value: Child[]): HTMLElement =>
    h("div", { class: "field" }, h("strong", {}, name), h("span", {}, ...value));
  const code = (text: string): HTMLElement => h("code", {}, text);
  const cards = skills.map(({ name, description, tools: own }) =>
    h("section", {}, h("h3", {}, name, badge(String(own.length))), h("p", { class: "about" }, description)),
  );
  return h(
    "article",
    {},
    h("h1", {}, `${tools.length} DeFi tools for agents`),
    h("p", { class: "lead" }, "Choose a tool to see its schemas. With a key, run a read or preview a write."),
    h("h2", {}, "Connect"),
    h(
      "div",
      { class: "tree" },
      fact("A2A", code(`${location.origin}/a2a`)),
      fact("MCP", code(`${location.origin}/mcp`)),
      fact("For a model", ...model_tools.flatMap(({ name }) => [link(name, code(name)), " "])),
      x402 && fact("Without a key", `Pay for each call with x402, in USDC on ${x402.chain}, to `, code(x402.payTo)),
      fact("Version", version),
    ),
    h("h2", {}, "Skills"),
    h("div", { class: "cards" }, ...cards),
  );
}
