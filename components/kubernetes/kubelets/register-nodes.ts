import { nodesOf, taintsOf, type Host } from "../../../core/config";
import { binding } from "../../../core/config/rbac";
import type { Plan } from "../../../core/plan";
import { ADMIN_GROUP, KUBELET_CLIENT } from "../../pki/leaves";
import { forJoiners } from "../../../core/steps/joiners";
import { objectsFile } from "../../../core/steps/objects";
import type { StepSpec } from "../../../core/steps/spec";
import { tokenId } from "./tokens";

const ROLE = "node-role.kubernetes.io";

/** Taints are one list that controllers also write. The script sets them one by one, and this annotation tells it which are its own. */
function node(host: Host): object {
  const roles = host.roles.filter((role) => role !== "etcd").map((role) => [`${ROLE}/${role}`, ""] as const);
  const taints = taintsOf(host).map(({ key, value = "", effect }) => `${key}=${value}:${effect}`);
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      name: host.name,
      labels: { ...Object.fromEntries(roles), ...host.labels },
      annotations: { "slipway/taints": taints.join(",") },
    },
  };
}

/** No role approves a token's request: a token could then ask for any node's name. */
const ACCESS = [
  binding("slipway:cluster-admins", "cluster-admin", { kind: "Group", name: ADMIN_GROUP }),
  binding("slipway:kubelet-client", "system:kubelet-api-admin", { kind: "User", name: KUBELET_CLIENT }),
  binding("slipway:bootstrappers", "system:node-bootstrapper", { kind: "Group", name: "system:bootstrappers" }),
  binding("slipway:node-renewal", "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient", {
    kind: "Group",
    name: "system:nodes",
  }),
];

export function registerNodesStep(plan: Plan): StepSpec {
  const nodes = nodesOf(plan.cluster);
  const inventory = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: {
      name: "slipway-inventory",
      namespace: "kube-system",
      annotations: { "slipway/cluster": `slipway-${plan.clusterId}` },
    },
    data: Object.fromEntries(nodes.map(({ name, address }) => [name, `${address} ${tokenId(name)}`])),
  };
  return {
    // Hosts and state know the step by this name.
    name: "admit",
    script: "register-nodes",
    ...forJoiners(plan),
    settings: {
      cni: plan.cluster.kubernetes.cni,
      taint: nodes.flatMap((host) =>
        taintsOf(host).map(({ key, value = "", effect }) => `${host.name} ${key}=${value}:${effect}`),
      ),
    },
    files: [objectsFile("nodes", [...ACCESS, inventory, ...nodes.map(node)])],
  };
}
