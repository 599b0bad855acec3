/** kubeadm's kube-proxy and CoreDNS, as keys of `slipway:kubernetes`. */
import { parse } from "yaml";
import type { Settings, Text } from "../../core/config";
import { filtered, tagOf, type Findings } from "./reader";

export interface SystemObject {
  readonly kind: string;
  readonly metadata: { readonly name: string };
  readonly data?: Text;
  readonly spec?: {
    readonly replicas?: number;
    readonly template: { readonly spec: { readonly containers: [{ readonly image: string }] } };
  };
}

export const named = (objects: readonly SystemObject[], kind: string, name: string): SystemObject | undefined =>
  objects.find((each) => each.kind === kind && each.metadata.name === name);

const REPLACED =
  /^(apiVersion|kind|mode|clusterCIDR|hostnameOverride|bindAddress|healthzBindAddress|clientConnection\.kubeconfig)$/;
/** For these, zero and false differ from being unset. */
const TELLING =
  /^(conntrack\.(maxPerCore|min|tcp(Established|CloseWait)Timeout)|\w+\.(localhostNodePorts|masqueradeBit)|oomScoreAdj|featureGates\.\w+)$/;

export function kubeProxyOf(objects: readonly SystemObject[]): Settings {
  if (!named(objects, "DaemonSet", "kube-proxy")) return { mode: "none" };
  const config = (parse(named(objects, "ConfigMap", "kube-proxy")?.data?.["config.conf"] ?? "") ?? {}) as Settings;
  const isSet = (path: string, value: unknown): boolean =>
    !REPLACED.test(path) &&
    value !== null &&
    value !== "" &&
    (TELLING.test(path) || !["0s", "0", "false"].includes(String(value)));
  return { mode: config.mode || undefined, config: filtered(config, isSet) };
}

const USUAL_LINE =
  /^(errors|health|ready|prometheus|cache|loop|reload|loadbalance|lameduck|max_concurrent|prefer_udp|disable|kubernetes|forward|pods insecure|fallthrough|ttl|\})/;

/** Slipway writes the Corefile anew, so whatever it would lose stands in the way. */
export function dnsOf(objects: readonly SystemObject[], findings: Findings): Settings {
  const deployment =
    named(objects, "Deployment", "coredns")?.spec ??
    findings.refuse("DNS", "the cluster has no CoreDNS in kube-system", "Slipway cannot take over another");
  if (named(objects, "Deployment", "dns-autoscaler"))
    findings.refuse(
      "DNS",
      "dns-autoscaler would undo the number of replicas that Slipway sets",
      "Delete that Deployment first",
    );
  const text = (named(objects, "ConfigMap", "coredns")?.data?.Corefile ?? "").replace(/#.*/g, "");
  const zones: Record<string, string[]> = {};
  let [depth, names] = [0, [] as string[]];
  for (const line of text
    .split("\n")
    .map((each) => each.trim())
    .filter(Boolean)) {
    const [word, , ...servers] = line.replace(/\s*\{$/, "").split(/\s+/);
    if (depth === 0 && line.endsWith("{"))
      names = line
        .slice(0, -1)
        .trim()
        .split(/[\s,]+/)
        .map((name) => name.replace(/:53$/, ""));
    else if (!USUAL_LINE.test(line) && depth <= 2)
      findings.refuse(
        "DNS",
        `its Corefile has "${line}"`,
        "Slipway has keys only for upstreams and zones, so take that out first",
      );
    if (word === "forward")
      for (const name of names) zones[name] = servers.filter((server) => server !== "/etc/resolv.conf");
    depth += Number(line.endsWith("{")) - Number(line === "}");
  }
  const { ".": upstreams, ...others } = zones;
  return {
    version: tagOf(deployment?.template.spec.containers[0].image ?? ""),
    replicas: deployment?.replicas,
    upstreams,
    zones: others,
  };
}
