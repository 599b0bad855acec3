/** How nodes come to trust a registry. Runtimes read these folders at each pull, so nothing restarts. */
import type * as pulumi from "@pulumi/pulumi";
import type { Host } from "../../../core/config";
import { hasBegun, type Plan } from "../../../core/plan";
import type { Step } from "../../hosts";
import { dockerConfig, hostOf, type RegistryAccess } from "../../../core/supply/images/crane";
import type { KubeObject } from "../cluster/object";
import type { Payload } from "../../../core/steps/spec";

const RUNTIMES = ["containerd", "containers"];

/** The kubelet's login lets every pod pull, with no Secret. */
function trustFiles(access: RegistryAccess): Payload {
  const ca = { path: `/etc/containerd/certs.d/${hostOf(access)}/slipway.crt`, mode: "644", content: access.ca ?? "" };
  const login = { path: "/var/lib/kubelet/config.json", content: dockerConfig(access) };
  return { files: [...(access.ca ? [ca] : []), ...(access.user ? [login] : [])] };
}

/** For Slipway's own nodes. With no registry, the step takes away what it made for an earlier one. */
export function trustSteps(plan: Plan, access?: pulumi.Output<RegistryAccess>): (host: Host) => Step[] {
  const files = access?.apply(trustFiles);
  const step = { name: "registry", script: "given", secrets: () => files ?? {} };
  return (host) => (files !== undefined || hasBegun(plan, host, "registry") ? [step] : []);
}

const PLACE = `each() { for folder in /certs/*; do "$@" "$folder/$HOST"; done; }
add() { mkdir -p "$1" && echo "$CA" >"$1/slipway.crt"; }
remove() { rm -f "$1/slipway.crt"; rmdir "$1"; }
trap 'each remove; exit 0' TERM
each add
while :; do sleep 3600 & wait; done`;

/** For nodes that Slipway cannot log in to. The pod takes its file away again when it ends. */
export function trustDaemonSet(namespace: string, image: string, address: string, ca: unknown): KubeObject {
  const labels = { "app.kubernetes.io/name": "slipway-registry-trust" };
  const host = hostOf({ address });
  const container = {
    ...{ name: "trust", image, command: ["sh", "-c", PLACE] },
    env: [
      { name: "HOST", value: host },
      { name: "CA", value: ca },
    ],
    readinessProbe: { exec: { command: ["cat", `/certs/${RUNTIMES[0]}/${host}/slipway.crt`] }, periodSeconds: 5 },
    securityContext: { runAsUser: 0, allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    volumeMounts: RUNTIMES.map((name) => ({ name, mountPath: `/certs/${name}` })),
  };
  const spec = {
    automountServiceAccountToken: false,
    nodeSelector: { "kubernetes.io/os": "linux" },
    tolerations: [{ operator: "Exists" }],
    containers: [container],
    volumes: RUNTIMES.map((name) => ({ name, hostPath: { path: `/etc/${name}/certs.d`, type: "DirectoryOrCreate" } })),
  };
  return {
    ...{ apiVersion: "apps/v1", kind: "DaemonSet", metadata: { name: "registry-trust", namespace, labels } },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
