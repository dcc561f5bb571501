// A real authorization server on loopback, whose one user signs in and consents unasked.
// With ASK=1, a form asks who it is, access tokens last two seconds, and /end/USER revokes.
// It prints its address. Usage: node issuer.mjs SCOPE...
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const scopes = process.argv.slice(2);
const asks = Boolean(process.env.ASK);
const grants = new Map();
const server = createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const issuer = `http://127.0.0.1:${server.address().port}`;
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const robot = { client_id: "robot", client_secret: "robot", grant_types: ["client_credentials"] };
const provider = new Provider(issuer, {
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  scopes: ["openid", "offline_access", ...scopes],
  clients: [{ ...robot, redirect_uris: [], response_types: [] }],
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  rotateRefreshToken: true,
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    clientCredentials: { enabled: true },
    dPoP: { enabled: false },
    resourceIndicators: {
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({ scope: scopes.join(" "), accessTokenFormat: "jwt", accessTokenTTL: asks ? 2 : 3600 }),
    },
  },
});

const answer = provider.callback();
server.on("request", async (request, response) => {
  const url = new URL(request.url, issuer);
  if (url.pathname.startsWith("/end/")) {
    await grants.get(url.pathname.slice(5)).destroy();
    return response.end();
  }
  if (!url.pathname.startsWith("/interaction/")) return answer(request, response);
  const accountId = asks ? url.searchParams.get("user") : "ann";
  if (!accountId) {
    response.setHeader("content-type", "text/html");
    return response.end('<form><input name="user" aria-label="User"></form>');
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grants.set(accountId, grant);
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
});
console.log(issuer);
