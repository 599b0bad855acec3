import type { Cluster } from "../cluster";
import { keyProblem, type Problem } from "../problems";
import { rule } from "../rbac";
import * as is from "../values";
import type { Addon } from "./addon";
import { addonKey } from "./key";
import { WORKLOAD_KINDS, account, runs, workload } from "./workloads";

const [KEY, VERSION] = ["addons.networkPolicy", "0.8.0"];
const PLACE = { name: "kube-network-policies", namespace: "kube-system" };
const imageOf = (version: string): string => `registry.k8s.io/networking/${PLACE.name}:v${version}`;

export const networkPolicyKey = addonKey({
  version: is.version(VERSION, ">=0.8.0 <1.0.0", "kube-network-policies 0.8 and later").optional(),
});

/** Calico enforces policies by itself, and a network of the user's own may. */
export const runsNetworkPolicy = ({ addons, kubernetes: { cni } }: Cluster): boolean =>
  cni !== "calico" && (addons.networkPolicy?.enabled ?? cni === "flannel");

/** A policy must neither be ignored nor begin to cut traffic unless the user has chosen that. */
export function policyIsUnset(cause: string, toEnforce: string): Problem {
  return keyProblem(
    KEY,
    `it is not set, and ${cause}`,
    `Set it to false to go on without NetworkPolicy. To enforce it: ${toEnforce}`,
  );
}

function pod(version: string): object {
  const container = {
    name: PLACE.name,
    image: imageOf(version),
    // Its metrics would take port 9080 of every node, with no login.
    command: ["/bin/netpol", "--hostname-override=$(NODE)", "--metrics-bind-address=127.0.0.1:0"],
    env: [{ name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }],
    resources: { requests: { cpu: "50m", memory: "50Mi" } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"], add: ["NET_ADMIN"] },
    },
  };
  return {
    serviceAccountName: PLACE.name,
    priorityClassName: "system-node-critical",
    hostNetwork: true,
    tolerations: [{ operator: "Exists" }],
    containers: [container],
  };
}

export const networkPolicy: Addon = {
  name: "network-policy",
  title: "kube-network-policies",
  key: KEY,
  isOn: runsNetworkPolicy,
  version: { default: VERSION },
  images: (version) => [imageOf(version)],
  // It cleans up on SIGINT alone, and the kubelet sends SIGTERM.
  leftover: { table: `inet ${PLACE.name}`, program: "netpol" },
  packages: ["nft nftables nftables"],
  objects: (_, version) => [
    ...account(PLACE, [
      rule("", ["pods", "namespaces", "nodes"], ["list", "watch"]),
      rule("networking.k8s.io", ["networkpolicies"], ["list", "watch"]),
    ]),
    // It has no probe, so only time shows that a new pod works before the next node gets one.
    workload("DaemonSet", PLACE, pod(version), { minReadySeconds: 10 }),
  ],
  *problems({ addons, kubernetes }) {
    if (kubernetes.cni !== "calico" || addons.networkPolicy?.enabled !== false) return;
    yield keyProblem(KEY, "it is false, but Calico always enforces NetworkPolicy", "Remove the key");
  },
  twin: { kinds: WORKLOAD_KINDS, is: (object) => runs(object, PLACE.name) },
  proof: "policy_is_enforced",
};

const ADMISSION = "admissionregistration.k8s.io/v1";
const WARNING = { name: "network-policy-is-off.slipway" };

/** Flannel takes a NetworkPolicy and ignores it. */
export const policyWarning: Addon = {
  name: "policy-warning",
  title: "the warning that NetworkPolicy is off",
  key: KEY,
  isOn: (cluster) => cluster.kubernetes.cni === "flannel" && !runsNetworkPolicy(cluster),
  version: { default: "" },
  objects: () => [
    {
      apiVersion: ADMISSION,
      kind: "ValidatingAdmissionPolicy",
      metadata: WARNING,
      spec: {
        matchConstraints: {
          resourceRules: [
            {
              apiGroups: ["networking.k8s.io"],
              apiVersions: ["*"],
              resources: ["networkpolicies"],
              operations: ["CREATE", "UPDATE"],
            },
          ],
        },
        validations: [
          { expression: "false", message: `Slipway does not enforce this policy, since slipway:${KEY} is false.` },
        ],
      },
    },
    {
      apiVersion: ADMISSION,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata: WARNING,
      spec: { policyName: WARNING.name, validationActions: ["Warn"] },
    },
  ],
  proof: "policy_gets_a_warning",
};
