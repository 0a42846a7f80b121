// What /catalog.json holds, and how to search it.

export interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  $ref?: string;
  $defs?: Record<string, Schema>;
}

export interface Tool {
  name: string;
  category: string;
  write: boolean | "local";
  description: string;
  public: boolean;
  exit: boolean;
  risk?: string;
  deprecated?: { sunset: string; note: string };
  keywords: string[];
  example: Record<string, unknown> | null;
  input_schema: Schema;
  output_schema: Schema;
  event_schema?: Schema;
  price?: { value: string };
}

export interface Catalog {
  version: string;
  skills: { name: string; description: string; tools: string[] }[];
  tools: Tool[];
  model_tools: Tool[];
  x402?: { chain: string; payTo: string };
}

export type Kind = "read" | "write" | "local" | "stream";

export function kindOf(tool: Tool): Kind {
  if (tool.event_schema) return "stream";
  if (tool.write === "local") return "local";
  return tool.write ? "write" : "read";
}

export function summaryOf(tool: Tool): string {
  return tool.description.split(/(?<=\.)\s/)[0] ?? "";
}

/** The tools that have every word of the query, those with the most in their names first. */
export function search(tools: Tool[], query: string): Tool[] {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const hits = (text: string): number => words.filter((word) => text.toLowerCase().includes(word)).length;
  const rank = (tool: Tool): number => 2 * hits(tool.name) + hits(tool.keywords.join(" "));
  return tools
    .filter((tool) => hits([tool.name, tool.description, ...tool.keywords].join(" ")) === words.length)
    .toSorted((a, b) => rank(b) - rank(a));
}
