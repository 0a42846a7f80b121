// Shows a JSON Schema as a tree of fields.

import type { Schema } from "./catalog.ts";
import { h, prose } from "./dom.ts";

/** A schema without its reference, and without the null that makes it optional. */
function plain(schema: Schema, root: Schema): Schema {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...($ref === "#" ? root : root.$defs?.[$ref.replace("#/$defs/", "")]), ...own };
  const [only, ...others] = anyOf?.filter((choice) => choice.type !== "null") ?? [];
  return only && others.length === 0 ? { ...plain(only, root), ...own } : schema;
}

function choicesOf(schema: Schema, root: Schema): Schema[] {
  return (schema.oneOf ?? schema.anyOf ?? []).map((choice) => plain(choice, root));
}

export function typeName(given: Schema, root: Schema): string {
  const schema = plain(given, root);
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.join(" | ");
  if (schema.items) return `list of ${typeName(schema.items, root)}`;
  const choices = choicesOf(schema, root).map((choice) => typeName(choice, root));
  const names = [schema.type ?? choices].flat().filter((name) => name !== "null");
  return [...new Set(names)].join(" | ") || "any";
}

/** The fields of an object, of a list's items, of a map's values, or of each of some choices. */
function fieldsOf(given: Schema, root: Schema): [string, Schema][] {
  const schema = plain(given, root);
  const inner = schema.items ?? schema.additionalProperties;
  if (!schema.properties && typeof inner === "object") return fieldsOf(inner, root);
  const ofChoices = choicesOf(schema, root).flatMap((choice) => fieldsOf(choice, root));
  return [...new Map([...Object.entries(schema.properties ?? {}), ...ofChoices])];
}

export function tree(schema: Schema, root: Schema = schema): HTMLElement {
  const rows = fieldsOf(schema, root).map(([name, field]) => {
    const line = [
      h("span", { class: "head" }, h("code", {}, name), h("span", { class: "type" }, typeName(field, root))),
      h("span", { class: "about" }, ...prose(plain(field, root).description)),
    ];
    if (fieldsOf(field, root).length === 0) return h("div", { class: "field" }, ...line);
    // A schema may contain itself, so a branch grows only when it is opened.
    const branch = h("details", {}, h("summary", { class: "field" }, ...line));
    branch.addEventListener("toggle", () => branch.append(tree(field, root)), { once: true });
    return branch;
  });
  const whole = h("div", { class: "field" }, h("span", { class: "type" }, typeName(schema, root)));
  return h("div", { class: "tree" }, ...(rows.length > 0 ? rows : [whole]));
}
