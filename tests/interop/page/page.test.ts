// The catalog page in headless Chromium, against a server on the devnet that takes payments.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type TestContext, after, test } from "node:test";

import { type Page, chromium } from "playwright-core";

import { variable } from "../mcp/trade.ts";

interface Tool {
  name: string;
  category: string;
  description: string;
}

const [url, key] = [variable("SERVER_URL"), variable("SERVER_KEY")];
const catalog = (await (await fetch(`${url}/catalog.json`)).json()) as { tools: Tool[] };
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, timeout: 300_000 });
after(() => browser.close());

/** A page that fails its test if it throws, breaks its policy or asks another origin for anything. */
async function open(t: TestContext, tool = "", width = 1280): Promise<Page> {
  const page = await browser.newPage({ viewport: { width, height: 800 } });
  const faults: string[] = [];
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${url}/#${tool}`);
  await page.locator("article").waitFor();
  return page;
}

function listed(page: Page): Promise<string[]> {
  return page.locator("#tools .head > code").allTextContents();
}

/** Presses the form's button, and gives the text of what came of it. */
async function submit(page: Page): Promise<string> {
  await page.locator("form button").click();
  await page.locator("form button:enabled").waitFor();
  return page.locator("output > pre, output > .warning").innerText();
}

test("the script that is served is the compiled source", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "page-"));
  t.after(() => rmSync(folder, { recursive: true }));
  execFileSync("npm", ["run", "page", "--", `--outfile=${join(folder, "page.js")}`], { stdio: "pipe" });
  const response = await fetch(`${url}/page.js`);
  const isFresh = (await response.text()) === readFileSync(join(folder, "page.js"), "utf8");
  assert.ok(isFresh, "page.js is stale. Run `npm run page` in tests/interop.");
  assert.match(response.headers.get("Content-Security-Policy") ?? "", /default-src 'none'.*frame-ancestors 'none'/);
});

test("it lists, filters and searches the catalog", async (t) => {
  const page = await open(t);
  assert.deepEqual(await listed(page), catalog.tools.map((tool) => tool.name));
  await page.getByLabel("Category").selectOption("vault");
  const vaults = catalog.tools.filter((tool) => tool.category === "vault");
  assert.deepEqual(await listed(page), vaults.map((tool) => tool.name));
  await page.getByLabel("Category").selectOption("");
  await page.getByLabel("Search").fill("  Uniswap GET_quote ");
  assert.equal((await listed(page))[0], "uniswap_get_quote");

  await page.locator("#tools a").first().click();
  await page.getByRole("heading", { name: "uniswap_get_quote" }).waitFor();
  assert.match(await page.locator(".badges").innerText(), /0\.002 USDC/);
  await page.locator("summary", { hasText: /^amount_out/ }).click();
  await page.locator(".tree .tree").getByText("raw", { exact: true }).waitFor();
  await page.getByLabel("Search").fill("no such thing zzz");
  assert.deepEqual(await listed(page), []);
});

test("every tool has a page that fits a phone", async (t) => {
  const page = await open(t, "", 360);
  for (const { name } of catalog.tools) {
    const overflow = await page.evaluate(`new Promise((shown) => {
      addEventListener("hashchange", () => shown(document.documentElement.scrollWidth - innerWidth), { once: true });
      location.hash = "${name}";
    })`);
    assert.deepEqual([await page.title(), overflow], [`${name} · Bardo Tools`, 0]);
  }
});

test("it runs a read with a key, which it keeps nowhere", async (t) => {
  const page = await open(t, "uniswap_get_quote");
  assert.match(await submit(page), /Put an API key/);
  await page.getByLabel("API key").fill("bardo_read_wrong");
  assert.match(await submit(page), /AUTH_INVALID_CREDENTIAL/);
  await page.getByLabel("API key").fill(` ${key} `);
  await page.locator("[name=amount]").fill("1,000");
  assert.match(await submit(page), /VALIDATION_INVALID_ARGUMENT/);
  await page.locator("[name=amount]").fill("1.000000000000000001");
  await page.locator("[name=slippage_bps]").fill("30");
  assert.equal(JSON.parse(await submit(page)).amount_in.raw, "1000000000000000001");

  assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });
  assert.equal(await page.evaluate("sessionStorage.length"), 0);
  assert.ok(!(page.url() + (await page.content())).includes(key));
  await page.reload();
  assert.equal(await page.getByLabel("API key").inputValue(), "");
});

test("it previews a write, and offers no way to commit", async (t) => {
  const page = await open(t, "uniswap_execute_swap");
  await page.getByLabel("API key").fill(key);
  const preview = JSON.parse(await submit(page));
  assert.ok(preview.action_id && preview.transactions.length > 0 && !preview.tx_hashes);
  await page.goto(`${url}/#commit_action`);
  await page.getByText("cannot be tried here").waitFor();
  assert.equal(await page.locator("form button").count(), 0);
});

test("outside text stays text", async (t) => {
  const markup = `<img src=x onerror="document.title='taken'"><b>bold</b>`;
  const page = await open(t, "data_get_chains");
  const tools = catalog.tools.map((tool) => ({ ...tool, description: `${markup} \`${markup}\`` }));
  await page.route("**/catalog.json", (route) => route.fulfill({ json: { ...catalog, tools } }));
  const task = { artifacts: [{ parts: [{ data: { name: markup } }] }] };
  await page.route("**/a2a", (route) => route.fulfill({ json: { result: { task } } }));
  await page.reload();
  await page.getByLabel("API key").fill(key);
  assert.equal(JSON.parse(await submit(page)).name, markup);
  assert.equal(await page.locator(".lead").innerText(), `${markup} ${markup}`);
  assert.equal(await page.locator("main img, main b, aside img, aside b").count(), 0);
});
