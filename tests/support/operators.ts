import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LAB_VERSIONS } from "../../lab/supply/versions";
import { Bench, eventually, gatewayOf } from "./bench";
import { ADDRESS, makeHosts, setHosts } from "./layouts";
import { ROOT } from "./needs";
import { succeed } from "./project";

/** Where the tests' own servers answer the hosts. */
export const GATEWAY = gatewayOf(ADDRESS.m1);

/** With no virtual IP. The stack is yet to be brought up. */
export async function openPlainCluster(names, kubernetes = {}, more = {}) {
  const bench = await Bench.open();
  await makeHosts(bench, ...names);
  await bench.stack(
    "operators",
    bench.accessTo(GATEWAY),
    { "slipway:kubernetes": { version: LAB_VERSIONS.kubernetes, ...kubernetes } },
    more,
  );
  setHosts(bench, ...names);
  return bench;
}

/** Writes tls.crt and tls.key for the gateway, and gives the certificate. */
export async function makeCertificate(bench) {
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=server -keyout tls.key -out tls.crt -addext";
  await succeed(bench.run(["openssl", ...request.split(" "), `subjectAltName=IP:${GATEWAY}`]));
  return readFileSync(bench.path("tls.crt"), "utf8");
}

export async function startIssuer(bench, url) {
  await bench.serve(["node", join(ROOT, "tests/support/oidc-issuer.mjs"), url]);
  await eventually(() => succeed(bench.run(["curl", "-sSf", "--cacert", "tls.crt", `${url}/jwks`])));
}

let logins = 0;

/** Goes through the issuer's own pages for the login and the consent, as a browser would. */
export async function idToken(bench, url, login, client = "cluster") {
  const curl = [
    "curl",
    "-sS",
    "--cacert",
    "tls.crt",
    ...["--cookie", "--cookie-jar"].flatMap((flag) => [flag, `jar-${logins}`]),
  ];
  logins++;
  const next = (address, ...fields) =>
    succeed(
      bench.run([
        ...curl,
        "-o",
        "/dev/null",
        "-w",
        "%{redirect_url}",
        ...fields.flatMap((field) => ["--data-urlencode", field]),
        address,
      ]),
    );
  const back = "redirect_uri=https://client.invalid/";
  let address = await next(`${url}/auth?client_id=${client}&response_type=code&scope=openid&${back}`);
  address = await next(await next(address, "prompt=login", `login=${login}`, "password=any"));
  address = await next(await next(address, "prompt=consent"));
  const form = `grant_type=authorization_code&${back}&code=${new URL(address).searchParams.get("code")}`;
  return JSON.parse(await succeed(bench.run([...curl, "--user", `${client}:secret`, "--data", form, `${url}/token`])))
    .id_token;
}
