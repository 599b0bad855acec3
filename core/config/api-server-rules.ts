/** Settings that the API server reads without complaint, and that then stop it or lock the cluster's own programs out. */
import type { Cluster, Text } from "./cluster";
import { joined } from "./extra-args";
import { goBoolean } from "./go-values";
import { keyProblem, type Problem } from "./problems";
import { listsOf, releaseOf, unknownName, type Release } from "./upstream";

const PLUGINS = "kubernetes.apiServer.admissionPlugins";
const flagKey = (flag: string): string => `kubernetes.apiServer.extraArgs.${flag}`;
const itemsOf = (value = ""): string[] => (value === "" ? [] : value.split(","));

const DROPPED_PLUGINS = new Map([
  ["podsecuritypolicy", "Use PodSecurity, which is on by default"],
  ["securitycontextdeny", "Use PodSecurity, which is on by default"],
  ["persistentvolumelabel", "Remove it: a CSI driver labels its own volumes"],
  ["initializers", "Use an admission webhook"],
  ["podpreset", "Use an admission webhook"],
]);

/** The flag without which each of these authorization modes stops the API server. */
const MODE_FILES = new Map([
  ["Webhook", "authorization-webhook-config-file"],
  ["ABAC", "authorization-policy-file"],
]);

export function admissionPluginName(given: string, release?: Release): string {
  const known = release ? listsOf(release.minor).admissionPlugins : [];
  return known.find((name) => name.toLowerCase() === given.toLowerCase()) ?? given;
}

function unknownPlugin(key: string, name: string, release: Release): Problem[] {
  const fix = DROPPED_PLUGINS.get(name.toLowerCase());
  return fix === undefined
    ? unknownName(`slipway:${key}`, "admission plugin", name, release, (lists) => lists.admissionPlugins)
    : [keyProblem(key, `Kubernetes ${release.minor} has no admission plugin "${name}"`, fix)];
}

function* admission({ apiServer }: Cluster["kubernetes"], release: Release): Iterable<Problem> {
  for (const name of apiServer.admissionPlugins) yield* unknownPlugin(PLUGINS, name, release);
  if (apiServer.admissionPlugins.includes("AlwaysDeny")) {
    yield keyProblem(PLUGINS, "with AlwaysDeny nothing could be written, not even a node's status", "Take it out");
  }
  for (const name of Object.keys(apiServer.admissionConfig.plugins)) {
    const own = `kubernetes.apiServer.admissionConfig.plugins.${name}`;
    yield* unknownPlugin(own, name, release);
    if (name === "PodSecurity" && apiServer.admissionConfig.podSecurity)
      yield keyProblem(own, "it is set, and so is podSecurity", "Keep one");
  }
  const key = flagKey("disable-admission-plugins");
  for (const name of itemsOf(joined(apiServer.extraArgs)["disable-admission-plugins"])) {
    yield* unknownPlugin(key, name, release);
    if (name === "NodeRestriction") yield keyProblem(key, `it has ${name}, which Slipway enables`, "Take it out");
    else if (apiServer.admissionPlugins.includes(name)) {
      yield keyProblem(key, `it has ${name}, and so has admissionPlugins`, "Keep one");
    }
  }
}

function* authorization(flags: Text, release: Release): Iterable<Problem> {
  const [key, value] = [flagKey("authorization-mode"), flags["authorization-mode"]];
  const modes = itemsOf(value);
  if (modes.length === 0) return;
  const unknown = modes.flatMap((mode) =>
    unknownName(`slipway:${key}`, "authorization mode", mode, release, (lists) => lists.authorizationModes),
  );
  if (unknown.length > 0) return yield* unknown;
  if (flags["authorization-config"]) yield keyProblem(key, "it is set, and so is authorization-config", "Keep one");
  if (new Set(modes).size < modes.length) yield keyProblem(key, `"${value}" repeats a mode`, "Name each once");
  for (const [mode, flag] of MODE_FILES) {
    if (modes.includes(mode) && !flags[flag]) yield keyProblem(key, `${mode} needs ${flag}`, "Set that flag too");
  }
  if (modes.includes("AlwaysAllow")) return;
  const fix = `Write ${[...new Set(["Node", "RBAC", ...modes])].join()}`;
  if (!modes.includes("Node")) yield keyProblem(key, `"${value}" lacks Node, so no kubelet would be authorized`, fix);
  else if (!modes.some((mode) => mode === "RBAC" || MODE_FILES.has(mode))) {
    yield keyProblem(key, `"${value}" lacks RBAC, so no controller or administrator would be authorized`, fix);
  }
}

/** kubeadm's probes have no certificate, and the kubelet restarts an API server that answers them with 401. */
function* probes({ method, apiServer }: Cluster["kubernetes"]): Iterable<Problem> {
  const extraArgs = joined(apiServer.extraArgs);
  if (method !== "kubeadm") return;
  const effect = "so kubeadm's probes would fail and restart the API server without end";
  if (goBoolean(extraArgs["anonymous-auth"] ?? "") === false) {
    const fix =
      "Remove it, and set authentication-config to a file that keeps anonymous requests to /livez and /readyz";
    yield keyProblem(flagKey("anonymous-auth"), `it is ${extraArgs["anonymous-auth"]}, ${effect}`, fix);
  }
  if (itemsOf(extraArgs["authorization-mode"]).includes("AlwaysAllow")) {
    const what = `AlwaysAllow turns anonymous requests off, ${effect}`;
    yield keyProblem(flagKey("authorization-mode"), what, "Write Node,RBAC");
  }
}

export function* apiServerProblems(cluster: Cluster): Iterable<Problem> {
  const release = releaseOf(cluster);
  if (release) yield* admission(cluster.kubernetes, release);
  if (release) yield* authorization(joined(cluster.kubernetes.apiServer.extraArgs), release);
  yield* probes(cluster.kubernetes);
}
