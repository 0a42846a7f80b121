// A tool's parameters as a form, which runs a read or previews a write. It can commit nothing.

import { type Schema, type Tool, kindOf } from "./catalog.ts";
import { badge, folded, h, json, prose } from "./dom.ts";
import { typeName } from "./schema.ts";

interface Call {
  tool: string;
  arguments: Record<string, unknown>;
}

interface Outcome {
  ok: boolean;
  value: unknown;
}

interface Task {
  status: { message?: { parts: { data?: unknown }[] } };
  artifacts?: { parts: { data: unknown }[] }[];
}

interface Reply {
  error?: unknown;
  result?: { task: Task };
}

const FROM: Schema = {
  type: "string",
  description: "Rehearse for this address, unsigned, in place of the server's wallet. Any key may.",
};

async function send(call: Call, key: string): Promise<Outcome> {
  if (!/^[ -~]+$/.test(key)) throw new Error("Put an API key in the field at the top of the page.");
  const messageId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const message = { messageId, role: "ROLE_USER", parts: [{ data: call }] };
  const response = await fetch("/a2a", {
    method: "POST",
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params: { message } }),
  });
  const { error, result } = (await response.json()) as Reply;
  const answer = result?.task.artifacts?.[0]?.parts[0];
  if (answer) return { ok: true, value: answer.data };
  return { ok: false, value: result?.task.status.message?.parts[0]?.data ?? { error } };
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** One parameter: its row in the form, and the value that it has now. */
class Parameter {
  readonly row: HTMLElement;
  private readonly input: HTMLInputElement | HTMLSelectElement;

  constructor(
    readonly name: string,
    private readonly schema: Schema,
    required: boolean,
    example?: unknown,
  ) {
    const choices = schema.type === "boolean" ? [true, false] : schema.enum;
    const usual = asText(schema.default);
    const options = choices?.map((choice) => h("option", {}, asText(choice)));
    this.input = options
      ? h("select", { name }, h("option", { value: "" }, usual && `${usual} (default)`), ...options)
      : h("input", { name, placeholder: usual, autocomplete: "off", spellcheck: "false" });
    this.input.value = asText(example);
    const type = h("span", { class: "type" }, schema.enum ? "choice" : typeName(schema, schema));
    this.row = h(
      "label",
      { class: "field" },
      h("span", { class: "head" }, h("code", {}, name), type, required && h("em", {}, "required")),
      h("span", { class: "about" }, ...prose(schema.description)),
      this.input,
    );
  }

  /** A number stays text, which the server reads exactly. */
  value(): unknown {
    const text = this.input.value.trim();
    if (text === "") return undefined;
    if (["string", "integer", "number"].includes(String(this.schema.type))) return text;
    try {
      return JSON.parse(text);
    } catch {
      throw new Error(`${this.name} takes JSON: ${typeName(this.schema, this.schema)}.`);
    }
  }
}

export function trial(tool: Tool, key: () => string): HTMLElement {
  const { properties = {}, required = [] } = tool.input_schema;
  const place = ({ name }: Parameter): number => (required.includes(name) ? required.indexOf(name) : required.length);
  const parameters = Object.entries(properties)
    .map(([name, schema]) => new Parameter(name, schema, required.includes(name), tool.example?.[name]))
    .toSorted((a, b) => place(a) - place(b));
  const kind = kindOf(tool);
  const from = kind === "write" ? new Parameter("from", FROM, false) : undefined;
  const call = (): Call => {
    const values = parameters.map((parameter) => [parameter.name, parameter.value()]);
    const named = { tool: tool.name, arguments: Object.fromEntries(values) };
    return from ? { tool: "preview_action", arguments: { ...named, from: from.value() } } : named;
  };

  const note = {
    read: "Reads only.",
    write: "Rehearses only. This page never signs or sends.",
    local: "This changes the server's state, so it cannot be tried here.",
    stream: "A subscription needs an A2A or MCP client.",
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
    output,
  );

  const run = async (): Promise<void> => {
    const [sent, start] = [call(), performance.now()];
    output.replaceChildren(h("p", { class: "about" }, "Working…"));
    const { ok, value } = await send(sent, key());
    const took = h("span", { class: "about" }, `${Math.round(performance.now() - start)} ms`);
    const status = h("p", {}, ok ? badge("completed", "read") : badge("not completed", "bad"), took);
    output.replaceChildren(status, json(value), folded("The data part that was sent", json(sent)));
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!canRun) return;
    button.disabled = true;
    run()
      .catch((error: Error) => output.replaceChildren(h("p", { class: "warning" }, error.message)))
      .finally(() => (button.disabled = false));
  });
  return form;
}
