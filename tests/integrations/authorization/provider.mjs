// oidc-provider on loopback, with settings from harness.py as the one argument.
// A real server shows a form to sign in. Here the header X-User stands for it.

import { createServer } from "node:http";
import { exportJWK, generateKeyPair, jwtVerify } from "jose";
import Provider, { errors } from "oidc-provider";

const settings = JSON.parse(process.argv[2]);
const issuer = `http://127.0.0.1:${settings.port}`;
const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const DEVICE = "urn:ietf:params:oauth:grant-type:device_code";
const { privateKey, publicKey } = await generateKeyPair("RS256", { extractable: true });

// Any port is allowed in the loopback redirect of a native client (RFC 8252).
const forPeople = {
  application_type: "native",
  redirect_uris: settings.redirects,
  grant_types: ["authorization_code", "refresh_token", DEVICE],
};

const resourceServer = (audience) => ({
  audience,
  scope: settings.scopes.join(" "),
  accessTokenFormat: "jwt",
});

const provider = new Provider(issuer, {
  jwks: { keys: [await exportJWK(privateKey)] },
  cookies: { keys: [crypto.randomUUID()] },
  scopes: ["openid", "offline_access", ...settings.scopes],
  clients: [
    { client_id: "public", token_endpoint_auth_method: "none", ...forPeople },
    { client_id: "confidential", client_secret: settings.secret, ...forPeople },
    {
      client_id: "service",
      client_secret: settings.secret,
      grant_types: ["client_credentials", EXCHANGE],
      response_types: [],
    },
  ],
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    deviceFlow: { enabled: true },
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      defaultResource: (ctx, client, oneOf) => oneOf ?? settings.audience,
      getResourceServerInfo: (ctx, resource) => resourceServer(resource),
      useGrantedResource: () => true,
    },
  },
  pkce: { required: () => true },
  findAccount: (ctx, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
  extraTokenClaims: (ctx, token) => settings.users[token.accountId]?.claims,
  issueRefreshToken: (ctx, client) => client.grantTypeAllowed("refresh_token"),
  rotateRefreshToken: true,
  expiresWithSession: () => false,
  ttl: { AccessToken: settings.lifetime, ClientCredentials: settings.lifetime },
});

// RFC 8693, which oidc-provider leaves to its user.
provider.registerGrantType(
  EXCHANGE,
  async (ctx) => {
    const { client, params } = ctx.oidc;
    const { payload } = await jwtVerify(params.subject_token, publicKey, { issuer }).catch(() => {
      throw new errors.InvalidGrant();
    });
    const token = new provider.AccessToken({ client, accountId: payload.sub, scope: payload.scope });
    const audience = params.resource ?? settings.audience;
    token.resourceServer = new provider.ResourceServer(audience, resourceServer(audience));
    ctx.body = {
      access_token: await token.save(),
      issued_token_type: "urn:ietf:params:oauth:token-type:access_token",
      token_type: "Bearer",
      expires_in: token.expiration,
    };
  },
  ["subject_token", "subject_token_type", "resource"],
);

const grants = [];
provider.use(async (ctx, next) => {
  await next();
  if (ctx.oidc?.route === "token") {
    grants.push({ grant_type: ctx.oidc.params?.grant_type, error: ctx.body?.error ?? null });
  }
});

async function signIn(request, response) {
  const { params, prompt } = await provider.interactionDetails(request, response);
  const accountId = request.headers["x-user"];
  let result = { error: "access_denied" };
  if (accountId && prompt.name === "login") {
    result = { login: { accountId } };
  } else if (accountId) {
    const asked = params.scope?.split(" ") ?? [];
    const allowed = ["openid", "offline_access", ...(settings.users[accountId]?.scopes ?? asked)];
    const given = asked.filter((scope) => allowed.includes(scope)).join(" ");
    const refused = asked.filter((scope) => !allowed.includes(scope)).join(" ");
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(given);
    grant.rejectOIDCScope(refused);
    for (const resource of [params.resource ?? settings.audience].flat()) {
      grant.addResourceScope(resource, given);
      grant.rejectResourceScope(resource, refused);
    }
    result = { consent: { grantId: await grant.save() } };
  }
  await provider.interactionFinished(request, response, result);
}

const serve = provider.callback();
createServer((request, response) => {
  if (request.url === "/grants") {
    response.end(JSON.stringify(grants));
  } else if (request.url.startsWith("/interaction/")) {
    signIn(request, response).catch((error) => response.writeHead(500).end(error.stack));
  } else {
    serve(request, response);
  }
}).listen(settings.port, "127.0.0.1");
