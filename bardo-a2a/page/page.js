// Compiled from src by npm run page, in tests/interop.

// src/catalog.ts
function kindOf(tool) {
  if (tool.event_schema) return "stream";
  if (tool.write === "local") return "local";
  return tool.write ? "write" : "read";
}
function summaryOf(tool) {
  return tool.description.split(/(?<=\.)\s/)[0] ?? "";
}
function search(tools, query2) {
  const words = query2.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const hits = (text) => words.filter((word) => text.toLowerCase().includes(word)).length;
  const rank = (tool) => 2 * hits(tool.name) + hits(tool.keywords.join(" "));
  return tools.filter((tool) => hits([tool.name, tool.description, ...tool.keywords].join(" ")) === words.length).toSorted((a, b) => rank(b) - rank(a));
}

// src/dom.ts
function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== false && child !== void 0));
  return element;
}
function prose(text = "") {
  return text.split("`").map((piece, index) => index % 2 === 1 ? h("code", {}, piece) : piece);
}
function json(value) {
  return h("pre", { tabindex: "0" }, JSON.stringify(value, null, 2));
}
function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}
function folded(label, content) {
  return h("details", { class: "folded" }, h("summary", {}, label), content);
}

// src/schema.ts
function plain(schema, root) {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...$ref === "#" ? root : root.$defs?.[$ref.replace("#/$defs/", "")], ...own };
  const [only, ...others] = anyOf?.filter((choice) => choice.type !== "null") ?? [];
  return only && others.length === 0 ? { ...plain(only, root), ...own } : schema;
}
function choicesOf(schema, root) {
  return (schema.oneOf ?? schema.anyOf ?? []).map((choice) => plain(choice, root));
}
function typeName(given, root) {
  const schema = plain(given, root);
  const values = schema.enum ?? (schema.const === void 0 ? void 0 : [schema.const]);
  if (values) return values.join(" | ");
  if (schema.items) return `list of ${typeName(schema.items, root)}`;
  const choices = choicesOf(schema, root).map((choice) => typeName(choice, root));
  const names = [schema.type ?? choices].flat().filter((name) => name !== "null");
  return [...new Set(names)].join(" | ") || "any";
}
function fieldsOf(given, root) {
  const schema = plain(given, root);
  const inner = schema.items ?? schema.additionalProperties;
  if (!schema.properties && typeof inner === "object") return fieldsOf(inner, root);
  const ofChoices = choicesOf(schema, root).flatMap((choice) => fieldsOf(choice, root));
  return [...new Map([...Object.entries(schema.properties ?? {}), ...ofChoices])];
}
function tree(schema, root = schema) {
  const rows = fieldsOf(schema, root).map(([name, field]) => {
    const line2 = [
      h("span", { class: "head" }, h("code", {}, name), h("span", { class: "type" }, typeName(field, root))),
      h("span", { class: "about" }, ...prose(plain(field, root).description))
    ];
    if (fieldsOf(field, root).length === 0) return h("div", { class: "field" }, ...line2);
    const branch = h("details", {}, h("summary", { class: "field" }, ...line2));
    branch.addEventListener("toggle", () => branch.append(tree(field, root)), { once: true });
    return branch;
  });
  const whole = h("div", { class: "field" }, h("span", { class: "type" }, typeName(schema, root)));
  return h("div", { class: "tree" }, ...rows.length > 0 ? rows : [whole]);
}

// src/trial.ts
var FROM = {
  type: "string",
  description: "Rehearse for this address, unsigned, in place of the server's wallet. Any key may."
};
async function send(call, key2) {
  if (!/^[ -~]+$/.test(key2)) throw new Error("Put an API key in the field at the top of the page.");
  const messageId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const message = { messageId, role: "ROLE_USER", parts: [{ data: call }] };
  const response = await fetch("/a2a", {
    method: "POST",
    headers: { Authorization: `Bearer ${key2}`, "Content-Type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } })
  });
  const { error, result } = await response.json();
  const answer = result?.task.artifacts?.[0]?.parts[0];
  if (answer) return { ok: true, value: answer.data };
  return { ok: false, value: result?.task.status.message?.parts[0]?.data ?? { error } };
}
function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value) ?? "";
}
var Parameter = class {
  constructor(name, schema, required, example) {
    this.name = name;
    this.schema = schema;
    const choices = schema.type === "boolean" ? [true, false] : schema.enum;
    const usual = asText(schema.default);
    const options = choices?.map((choice) => h("option", {}, asText(choice)));
    this.input = options ? h("select", { name }, h("option", { value: "" }, usual && `${usual} (default)`), ...options) : h("input", { name, placeholder: usual, autocomplete: "off", spellcheck: "false" });
    this.input.value = asText(example);
    const type = h("span", { class: "type" }, schema.enum ? "choice" : typeName(schema, schema));
    this.row = h(
      "label",
      { class: "field" },
      h("span", { class: "head" }, h("code", {}, name), type, required && h("em", {}, "required")),
      h("span", { class: "about" }, ...prose(schema.description)),
      this.input
    );
  }
  name;
  schema;
  row;
  input;
  /** A number stays text, which the server reads exactly. */
  value() {
    const text = this.input.value.trim();
    if (text === "") return void 0;
    if (["string", "integer", "number"].includes(String(this.schema.type))) return text;
    try {
      return JSON.parse(text);
    } catch {
      throw new Error(`${this.name} takes JSON: ${typeName(this.schema, this.schema)}.`);
    }
  }
};
function trial(tool, key2) {
  const { properties = {}, required = [] } = tool.input_schema;
  const place = ({ name }) => required.includes(name) ? required.indexOf(name) : required.length;
  const parameters = Object.entries(properties).map(([name, schema]) => new Parameter(name, schema, required.includes(name), tool.example?.[name])).toSorted((a, b) => place(a) - place(b));
  const kind = kindOf(tool);
  const from = kind === "write" ? new Parameter("from", FROM, false) : void 0;
  const call = () => {
    const values = parameters.map((parameter) => [parameter.name, parameter.value()]);
    const named = { tool: tool.name, arguments: Object.fromEntries(values) };
    return from ? { tool: "preview_action", arguments: { ...named, from: from.value() } } : named;
  };
  const note = {
    read: "Reads only.",
    write: "Rehearses only. This page never signs or sends.",
    local: "This changes the server's state, so it cannot be tried here.",
    stream: "A subscription needs an A2A or MCP client."
  }[kind];
  const button = h("button", {}, from ? "Preview" : "Run");
  const canRun = kind === "read" || kind === "write";
  const output = h("output", {});
  const form = h(
    "form",
    { class: "tree" },
    ...parameters.map((parameter) => parameter.row),
    parameters.length === 0 && h("div", { class: "field about" }, "It takes none."),
    from?.row,
    h("footer", {}, canRun && button, h("span", { class: "about" }, note)),
    output
  );
  const run = async () => {
    const [sent, start2] = [call(), performance.now()];
    output.replaceChildren(h("p", { class: "about" }, "Working\u2026"));
    const { ok, value } = await send(sent, key2());
    const took = h("span", { class: "about" }, `${Math.round(performance.now() - start2)} ms`);
    const status = h("p", {}, ok ? badge("completed", "read") : badge("not completed", "bad"), took);
    output.replaceChildren(status, json(value), folded("The data part that was sent", json(sent)));
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!canRun) return;
    button.disabled = true;
    run().catch((error) => output.replaceChildren(h("p", { class: "warning" }, error.message))).finally(() => button.disabled = false);
  });
  return form;
}

// src/views.ts
function link(name, ...children) {
  return h("a", { href: `#${name}` }, ...children);
}
function price(tool) {
  return tool.price && (tool.price.value === "0" ? "free" : `${tool.price.value} USDC`);
}
function line(tool) {
  const [kind, cost] = [kindOf(tool), price(tool)];
  const marks = [kind !== "read" && badge(kind, kind), cost && h("span", { class: "price" }, cost)];
  const head = h("span", { class: "head" }, h("code", {}, tool.name), ...marks);
  return h("li", {}, link(tool.name, head, h("span", { class: "about" }, ...prose(summaryOf(tool)))));
}
function detail(tool, key2) {
  const { deprecated, input_schema, output_schema, event_schema } = tool;
  const [kind, cost] = [kindOf(tool), price(tool)];
  const badges = [
    badge(kind, kind),
    badge(tool.category),
    badge(tool.public ? "public" : "needs a key"),
    tool.exit && badge("exit"),
    tool.risk && badge(`risk: ${tool.risk.replace("_", " ")}`, "bad"),
    cost && badge(cost, "paid")
  ];
  return h(
    "article",
    {},
    h("a", { href: "#", class: "back" }, "\u2190 All tools"),
    h("h1", {}, h("code", {}, tool.name)),
    h("p", { class: "badges" }, ...badges),
    deprecated && h("p", { class: "warning" }, `It may be gone from ${deprecated.sunset}. `, ...prose(deprecated.note)),
    ...tool.description.split("\n\n").map((text) => h("p", { class: "lead" }, ...prose(text))),
    h("h2", {}, "Parameters"),
    trial(tool, key2),
    folded("Input schema as JSON", json(input_schema)),
    h("h2", {}, kind === "write" ? "Result of a commit" : "Result"),
    tree(output_schema),
    folded("Output schema as JSON", json(output_schema)),
    event_schema && h("h2", {}, "Each event"),
    event_schema && tree(event_schema)
  );
}
function overview({ version, tools, model_tools, skills, x402 }) {
  const fact = (name, ...value) => h("div", { class: "field" }, h("strong", {}, name), h("span", {}, ...value));
  const code = (text) => h("code", {}, text);
  const cards = skills.map(
    ({ name, description, tools: own }) => h("section", {}, h("h3", {}, name, badge(String(own.length))), h("p", { class: "about" }, description))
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
      fact("Version", version)
    ),
    h("h2", {}, "Skills"),
    h("div", { class: "cards" }, ...cards)
  );
}

// src/main.ts
function part(id) {
  return document.getElementById(id);
}
var key = part("key");
var query = part("search");
var category = part("category");
var list = part("tools");
var main = part("detail");
function markChosen() {
  for (const link2 of list.querySelectorAll("a")) link2.ariaCurrent = link2.hash === location.hash ? "page" : null;
}
function showList({ tools }) {
  const inCategory = tools.filter((tool) => ["", tool.category].includes(category.value));
  const found = search(inCategory, query.value);
  list.replaceChildren(...found.map(line));
  list.scrollTo(0, 0);
  part("count").textContent = found.length > 0 ? `${found.length} of ${tools.length} tools` : "No tool has all those words.";
  markChosen();
}
function showChosen(catalog) {
  const tool = [...catalog.tools, ...catalog.model_tools].find(({ name }) => location.hash === `#${name}`);
  main.replaceChildren(tool ? detail(tool, () => key.value.trim()) : overview(catalog));
  main.scrollTo(0, 0);
  document.title = tool ? `${tool.name} \xB7 Bardo Tools` : "Bardo Tools";
  document.body.classList.toggle("chosen", tool !== void 0);
  markChosen();
}
async function start() {
  const response = await fetch("/catalog.json", { cache: "no-cache" });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const catalog = await response.json();
  const groups = Map.groupBy(catalog.tools, (tool) => tool.category);
  const options = [...groups.keys()].toSorted().map((name) => h("option", { value: name }, `${name} (${groups.get(name)?.length})`));
  category.append(h("option", { value: "" }, "All categories"), ...options);
  for (const control of [query, category]) control.addEventListener("input", () => showList(catalog));
  addEventListener("hashchange", () => {
    showChosen(catalog);
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  showList(catalog);
  showChosen(catalog);
  list.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
}
addEventListener("pagehide", () => key.value = "");
start().catch((error) => main.replaceChildren(h("p", { class: "warning" }, `The catalog did not load. ${error.message}`)));
