// A real authorization server on loopback. It prints its URL, and runs until its input closes.
// A request to /rotate replaces its signing key with one for the algorithm in `?alg=`.

import { generateKeyPairSync, randomUUID, type KeyObject } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import Provider, { type AsymmetricSigningAlgorithm } from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

function newKey(alg: AsymmetricSigningAlgorithm): KeyObject {
  switch (alg) {
    case "ES256":
      return generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
    case "EdDSA":
      return generateKeyPairSync("ed25519").privateKey;
    default:
      return generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
  }
}

function signingWith(alg: AsymmetricSigningAlgorithm): RequestListener {
  const scope = "data:read trading:read trading:write wallet:read";
  return new Provider(issuer, {
    jwks: { keys: [{ ...newKey(alg).export({ format: "jwk" }), kid: randomUUID() }] },
    clientDefaults: { id_token_signed_response_alg: alg },
    clients: [
      { client_id: "app", token_endpoint_auth_method: "none", redirect_uris: [`${issuer}/done`] },
      { client_id: "robot", client_secret: "beep", grant_types: ["client_credentials"], response_types: [] },
    ],
    features: {
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: () => ({ scope, accessTokenFormat: "jwt", jwt: { sign: { alg } } }),
      },
    },
  }).callback();
}

// The provider's notices would mix with the URL.
console.info = console.warn = (): void => {};
let provider = signingWith("RS256");
server.on("request", (request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? "/", issuer);
  if (pathname === "/rotate") {
    provider = signingWith(searchParams.get("alg") as AsymmetricSigningAlgorithm);
    response.end();
  } else {
    provider(request, response);
  }
});
console.log(issuer);
process.stdin.on("end", () => process.exit()).resume();
