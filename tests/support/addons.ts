/** A cluster with every add-on that the container lab's kernel can run, and an application on it. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { versionsOf } from "../../core/config/versions";
import { LAB_VERSIONS } from "../../lab/supply/versions";
import { Bench, eventually } from "./bench";
import { methodOr } from "./layouts";
import { ROOT } from "./needs";
import { succeed } from "./project";
import { clusterOf } from "./stacks";

export const HOSTS = { m1: "10.9.0.11", w1: "10.9.0.21", w2: "10.9.0.22" };
export const BALANCED = "10.9.0.200";
export const ALL_ON = {
  networkPolicy: false,
  metrics: true,
  storage: { path: "/srv" },
  loadBalancer: { addresses: `${BALANCED}-10.9.0.203` },
  ingress: { address: BALANCED },
};

/** What the mirror must hold for these add-ons. */
export const withAddons = (versions, addons) => ({
  ...versions,
  addons: versionsOf(clusterOf({ "slipway:addons": addons })).addons,
});

export async function openWithAddons(applications = false) {
  const bench = await Bench.open([withAddons(LAB_VERSIONS, ALL_ON)], applications);
  await bench.makeHosts(HOSTS);
  const hosts = Object.entries(HOSTS).map(([name, address]) => [
    name,
    { address, roles: name === "m1" ? "control-plane" : "worker" },
  ]);
  await bench.stack("addons", bench.accessTo(BALANCED), {
    "slipway:hosts": Object.fromEntries(hosts),
    "slipway:kubernetes": { version: LAB_VERSIONS.kubernetes, method: methodOr("binary") },
    "slipway:addons": ALL_ON,
  });
  return bench;
}

const TLS_NAMES = "subjectAltName=DNS:page.example.com,DNS:route.example.com";
const GATEWAY = "gateway.networking.k8s.io/v1";

/** The example's page with TLS, and an HTTPRoute to it beside its Ingress. */
export async function installPage(bench, node) {
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=page -keyout tls.key -out tls.crt -addext";
  await succeed(bench.run(["openssl", ...request.split(" "), TLS_NAMES]));
  await bench.kubectl("create", "secret", "tls", "page", "--cert=tls.crt", "--key=tls.key");
  const documents = parseAllDocuments(readFileSync(join(ROOT, "examples/website/page.yaml"), "utf8"));
  const [claim, deployment, service, ingress] = documents.map((document) => document.toJS());
  deployment.spec.template.spec.nodeSelector = { "kubernetes.io/hostname": node };
  ingress.spec.tls = [{ hosts: ["page.example.com"], secretName: "page" }];
  const tls = { certificateRefs: [{ name: "page" }] };
  const listeners = [{ name: "tls", protocol: "HTTPS", port: 443, hostname: "route.example.com", tls }];
  const rules = [{ backendRefs: [{ name: "page", port: 80 }] }];
  const metadata = { name: "page" };
  await succeed(
    bench.apply(
      ...[claim, deployment, service, ingress],
      { apiVersion: GATEWAY, kind: "Gateway", metadata, spec: { gatewayClassName: "traefik", listeners } },
      { apiVersion: GATEWAY, kind: "HTTPRoute", metadata, spec: { parentRefs: [metadata], rules } },
    ),
  );
}

/** From the lab's bridge, which is no node, with the certificate checked. */
export function fetchPage(bench, name, address = BALANCED) {
  const [host, options] = [`${name}.example.com`, "-sSf --max-time 1 --cacert tls.crt --resolve".split(" ")];
  return succeed(bench.run(["curl", ...options, `${host}:443:${address}`, `https://${host}/`]));
}

export async function expectPage(bench, text, address = BALANCED) {
  for (const name of ["page", "route"])
    await eventually(async () => expect(await fetchPage(bench, name, address)).toMatch(text), 180);
}
