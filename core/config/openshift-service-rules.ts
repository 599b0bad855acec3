import { X509Certificate, createPrivateKey } from "node:crypto";
import { domainOf, releaseMinor } from "./openshift";
import type { OpenShiftCluster } from "./openshift-settings";
import type { Parsed } from "./parse";
import { keyProblem as problem, type Problem } from "./problems";
import { SECRET } from "./secrets";

function* incomplete({ openshift }: OpenShiftCluster, { isBroken }: Parsed): Iterable<Problem> {
  const sections: [string, Readonly<Record<string, unknown>> | undefined, string[]][] = [
    ["openshift.identity.oidc", openshift.identity.oidc, ["issuer", "clientId", "clientSecret"]],
    ["openshift.ingress", openshift.ingress, ["cert", "key"]],
    ["openshift.balancer", openshift.balancer, ["api"]],
  ];
  for (const [key, given, names] of sections) {
    for (const name of names.filter((each) => given && given[each] === undefined && !isBroken(`${key}.${each}`)))
      yield problem(`${key}.${name}`, "is missing", `Give ${names.join(", ")}`);
  }
}

function* certificate(cluster: OpenShiftCluster): Iterable<Problem> {
  const { cert = SECRET, key = SECRET } = cluster.openshift.ingress ?? {};
  if (cert === SECRET) return;
  const [first, wanted] = [new X509Certificate(cert), `*.apps.${domainOf(cluster)}`];
  if (!first.subjectAltName?.toLowerCase().split(", ").includes(`dns:${wanted}`)) {
    const what = `it is for ${first.subjectAltName ?? "no DNS name"}, not for ${wanted}`;
    yield problem("openshift.ingress.cert", what, "Give one with that name, followed by its CAs");
  }
  if (key !== SECRET && !first.checkPrivateKey(createPrivateKey(key)))
    yield problem("openshift.ingress.key", "it is not the key of the first certificate", "Give the matching pair");
}

export function* serviceProblems(cluster: OpenShiftCluster, parsed: Parsed): Iterable<Problem> {
  const { identity, imageRegistry, version } = cluster.openshift;
  yield* [...incomplete(cluster, parsed), ...certificate(cluster)];
  if (identity.oidc?.groupsClaim && releaseMinor(version) < 10 && version.startsWith("4."))
    yield problem("openshift.identity.oidc.groupsClaim", `${version} takes no groups from tokens`, "Remove it");
  if (identity.oidc?.name === "htpasswd")
    yield problem("openshift.identity.oidc.name", "htpasswd is the other provider's name", "Choose another");
  if (imageRegistry === undefined || parsed.isBroken("openshift.imageRegistry")) return;
  const { length } = [imageRegistry.nfs, imageRegistry.storageClass, imageRegistry.emptyDir].filter(Boolean);
  if (length !== 1) {
    const fix = "Give one of nfs, storageClass and emptyDir: true";
    yield problem("openshift.imageRegistry", `it has ${length} kinds of storage`, fix);
  }
}
