// The catalog page. All that it shows comes from /catalog.json, and the address's fragment names the tool.

import { type Catalog, search } from "./catalog.ts";
import { h } from "./dom.ts";
import { detail, line, overview } from "./views.ts";

function part<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

const key = part<HTMLInputElement>("key");
const query = part<HTMLInputElement>("search");
const category = part<HTMLSelectElement>("category");
const list = part("tools");
const main = part("detail");

function markChosen(): void {
  for (const link of list.querySelectorAll("a")) link.ariaCurrent = link.hash === location.hash ? "page" : null;
}

function showList({ tools }: Catalog): void {
  const inCategory = tools.filter((tool) => ["", tool.category].includes(category.value));
  const found = search(inCategory, query.value);
  list.replaceChildren(...found.map(line));
  list.scrollTo(0, 0);
  part("count").textContent = found.length > 0 ? `${found.length} of ${tools.length} tools` : "No tool has all those words.";
  markChosen();
}

function showChosen(catalog: Catalog): void {
  const tool = [...catalog.tools, ...catalog.model_tools].find(({ name }) => location.hash === `#${name}`);
  main.replaceChildren(tool ? detail(tool, () => key.value.trim()) : overview(catalog));
  main.scrollTo(0, 0);
  document.title = tool ? `${tool.name} · Bardo Tools` : "Bardo Tools";
  document.body.classList.toggle("chosen", tool !== undefined);
  markChosen();
}

async function start(): Promise<void> {
  const response = await fetch("/catalog.json", { cache: "no-cache" });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const catalog = (await response.json()) as Catalog;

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

// The browser may keep a page that was left, and bring it back for whoever sits there next.
addEventListener("pagehide", () => (key.value = ""));
start().catch((error: Error) => main.replaceChildren(h("p", { class: "warning" }, `The catalog did not load. ${error.message}`)));
