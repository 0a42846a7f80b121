// OAuth 2.1 from a client's side, which begins with nothing but the server's URL.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as oauth from "openid-client";
import { body, outcome, url } from "./calls.ts";

interface ResourceMetadata {
  resource: string;
  authorization_servers: [string];
  scopes_supported: string[];
}

function knock(token?: string): Promise<Response> {
  return fetch(`${url}/a2a`, { method: "POST", headers: token ? { Authorization: `Bearer ${token}` } : {} });
}

const challenge = (await knock()).headers.get("WWW-Authenticate") ?? "";
const metadataUrl = /^Bearer resource_metadata="(.+)"$/.exec(challenge)?.[1] ?? assert.fail(challenge);
const metadata = await body<ResourceMetadata>(fetch(metadataUrl));
const { resource, authorization_servers: [issuer] } = metadata;

function discover(clientId: string, auth: oauth.ClientAuth): Promise<oauth.Configuration> {
  return oauth.discovery(new URL(issuer), clientId, undefined, auth, { execute: [oauth.allowInsecureRequests] });
}

async function robotToken(scope: string, audience: string = resource): Promise<string> {
  const robot = await discover("robot", oauth.ClientSecretBasic("beep"));
  return (await oauth.clientCredentialsGrant(robot, { scope, resource: audience })).access_token;
}

/** Logs in and consents on the provider's pages, as a browser does. */
async function approve(start: URL): Promise<URL> {
  const cookies = new Map<string, string>();
  const forms: Record<string, string>[] = [{ prompt: "login", login: "alice" }, { prompt: "consent" }];
  let page = start;
  while (page.pathname !== "/done") {
    const form = page.pathname.startsWith("/interaction/") ? forms.shift() : undefined;
    const response = await fetch(page, {
      redirect: "manual",
      headers: { Cookie: [...cookies.values()].join("; ") },
      ...(form && { method: "POST", body: new URLSearchParams(form) }),
    });
    for (const cookie of response.headers.getSetCookie()) {
      cookies.set(cookie.replace(/=.*/, ""), cookie.replace(/;.*/, ""));
    }
    page = new URL(response.headers.get("Location") ?? assert.fail(await response.text()), page);
  }
  return page;
}

test("the metadata names this server and its scopes", () => {
  assert.equal(resource, url);
  assert.ok(metadata.scopes_supported.includes("trading:write"));
});

test("a person approves a trade scope, by authorization code with PKCE", async () => {
  const app = await discover("app", oauth.None());
  const pkceCodeVerifier = oauth.randomPKCECodeVerifier();
  const start = oauth.buildAuthorizationUrl(app, {
    redirect_uri: `${issuer}/done`,
    scope: "openid trading:write",
    resource,
    code_challenge: await oauth.calculatePKCECodeChallenge(pkceCodeVerifier),
    code_challenge_method: "S256",
  });
  const tokens = await oauth.authorizationCodeGrant(app, await approve(start), { pkceCodeVerifier }, { resource });

  assert.equal(await outcome(tokens.access_token, "uniswap_wrap_native", { amount: "0.1" }), "ok");
  assert.equal(await outcome(tokens.access_token, "wallet_get_history"), "AUTH_FORBIDDEN");
  assert.equal((await knock(tokens.id_token ?? assert.fail())).status, 401);
});

test("a token for another resource is refused", async () => {
  const refusal = await knock(await robotToken("data:read", "urn:another:resource"));
  assert.match(refusal.headers.get("WWW-Authenticate") ?? "", /error="invalid_token", resource_metadata=/);
});

test("the provider's new keys work at once, and those that it dropped stop", async () => {
  const first = await robotToken("data:read");
  assert.equal(await outcome(first, "data_get_chains"), "ok");
  for (const alg of ["PS256", "ES256", "EdDSA"]) {
    await fetch(`${issuer}/rotate?alg=${alg}`);
    assert.equal(await outcome(await robotToken("wallet:read"), "wallet_get_history"), "ok", alg);
  }
  assert.equal((await knock(first)).status, 401);
});
