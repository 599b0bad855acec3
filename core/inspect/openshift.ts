/** Asks an OpenShift cluster's API through `oc` on its bastion, and writes nothing. */
import type { OpenShiftCluster } from "../config";
import { bastionOf, bootingAs, fullName } from "../config/openshift";
import { factsOf, type Inspections } from "../plan";
import { nodesThatAsk, type CertificateRequest } from "../plan/certificate-requests";
import type { ApiObject, LiveCluster } from "../plan/openshift-health";
import type { Route } from "./login";
import { withSession, type Session } from "./ssh";

/** A login may print a banner first. */
const DELIMITER = "@slipway output\n";
const GET = `printf %s "$1"; timeout 30 /usr/local/bin/oc --kubeconfig /etc/slipway/kubeconfig --request-timeout=10s get --raw "$2"`;

export async function listOn<T = ApiObject>(bastion: Session, route: Route, path: string): Promise<T[]> {
  const { code, stdout, stderr } = await bastion.runScript(route, GET, [DELIMITER, path]);
  if (code !== 0) throw new Error(`the API does not answer: ${stderr.trim().split("\n").at(-1) || "timed out"}`);
  return (JSON.parse(stdout.slice(stdout.indexOf(DELIMITER) + DELIMITER.length)) as { items: T[] }).items;
}

export async function readCluster(cluster: OpenShiftCluster, bastion: Session, route: Route): Promise<LiveCluster> {
  const [[release], nodes, requests] = await Promise.all([
    listOn(bastion, route, "/apis/config.openshift.io/v1/clusterversions"),
    listOn(bastion, route, "/api/v1/nodes"),
    listOn<CertificateRequest>(bastion, route, "/apis/certificates.k8s.io/v1/certificatesigningrequests"),
  ]);
  const expected = bootingAs(cluster, "master", "worker").map((host) => ({ ...host, name: fullName(cluster, host) }));
  return { release, nodes, asking: (await nodesThatAsk(requests, expected, nodes)).map(({ name }) => name) };
}

/** Gives nothing if the API does not answer, since a run must still be able to repair the bastion. */
export async function liveCluster(
  cluster: OpenShiftCluster,
  inspections: Inspections,
  routes: ReadonlyMap<string, Route>,
): Promise<LiveCluster | undefined> {
  const { name } = bastionOf(cluster);
  const route = routes.get(name);
  if (route === undefined || !factsOf(inspections, name)?.bastion.isBootstrapped) return undefined;
  return withSession(route, (session) => readCluster(cluster, session, route)).catch(() => undefined);
}
