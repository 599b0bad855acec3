/** What each stage gives a host to run, with its keys. Nothing is declared here. */
import * as pulumi from "@pulumi/pulumi";
import { isControlPlaneOrEtcd, type Cluster, type Host } from "../../core/config";
import { nodeEndpoint } from "../../core/config/endpoint";
import { memoize } from "../../core/memoize";
import { factsOf, type Plan } from "../../core/plan";
import { forJoiners } from "../../core/steps/joiners";
import type { ClusterSteps, NodeStepName, Step, StepName } from "../hosts/step";
import type { PkiAuthority } from "../pki";
import type { ClusterIdentity } from "../pki/identity";
import { kubeconfigAt, type Keys } from "../pki/keys";
import { controlPlaneStep } from "./control-plane/render";
import { controlPlaneSecrets } from "./control-plane/secrets";
import { endpointStep } from "./endpoint/render";
import { memberSecrets, memberStep } from "./etcd/render";
import { uploadSecrets } from "./etcd/upload";
import { givenFiles, withFiles } from "./host-settings/given-files";
import { hasHostStep, hostStep } from "./host-settings/render";
import { registerNodesStep } from "./kubelets/register-nodes";
import { kubeletStep } from "./kubelets/render";
import { kubeletSecrets, tokensOf } from "./kubelets/secrets";
import { KUBECONFIG as FLANNEL_KUBECONFIG, flannelStep } from "./network/flannel/render";
import { containerdSecrets } from "./runtime/containerd";
import { prepareStep } from "./runtime/prepare";
import { runtimeStep } from "./runtime/render";
import { KUBECONFIG as PROXY_KUBECONFIG, kubeProxyStep } from "./services/kube-proxy";

/** Flannel goes before the kubelet, whose Node is then Ready at its first report. */
export function programsOfNode({ kubernetes }: Cluster): NodeStepName[] {
  return [
    "runtime",
    "endpoint",
    ...(kubernetes.cni === "flannel" ? (["flannel"] as const) : []),
    "kubelet",
    "kube-proxy",
  ];
}

export function stepsOf(
  plan: Plan,
  identity: ClusterIdentity,
  { keys, serviceAccountKey }: PkiAuthority,
): ClusterSteps {
  const { cluster, inspections } = plan;
  const { method, kubeProxy } = cluster.kubernetes;
  const [tokenSecret, encryptionKey] = [identity.secret("bootstrap tokens"), identity.secret("encryption at rest")];
  const ofKubelet = kubeletSecrets(cluster, keys, tokenSecret);
  const ofFlannel = kubeconfigAt(FLANNEL_KUBECONFIG, keys, "flannel", nodeEndpoint(cluster));
  const ofProxy = kubeconfigAt(PROXY_KUBECONFIG, keys, "kube-proxy", nodeEndpoint(cluster));
  const ofMember = (host: Host, given: Keys): pulumi.Output<object> =>
    pulumi
      .all([given.trusted("etcdCa"), given.leaf(`${host.name}-etcd`), identity.snapshotKey])
      .apply(([ca, pair, key]) => ({
        files: [...memberSecrets(ca, pair), ...uploadSecrets(cluster, plan.clusterId, host, key)],
      }));

  const table: Record<StepName, (host: Host) => Step> = {
    prepare: (host) => prepareStep(plan, host),
    host: (host) => hostStep(plan, host),
    etcd: (host) => ({ ...memberStep(plan, host), keyed: { keys, secrets: (given) => ofMember(host, given) } }),
    "control-plane": (host) => ({
      ...controlPlaneStep(plan, host),
      keyed: { keys, secrets: (given) => controlPlaneSecrets(cluster, host, given, serviceAccountKey, encryptionKey) },
    }),
    admit: () => ({ ...registerNodesStep(plan), secrets: (joiners) => tokensOf(joiners, tokenSecret) }),
    runtime: (host) => ({ ...runtimeStep(plan, host), secrets: () => containerdSecrets(cluster) }),
    endpoint: (host) => endpointStep(cluster, host),
    flannel: (host) => ({ ...flannelStep(plan, host), keyed: ofFlannel }),
    kubelet: (host) => ({
      ...kubeletStep(cluster, host),
      ...(factsOf(inspections, host.name)?.kubeletExpired && { thisRun: "rejoin", again: true }),
      keyed: ofKubelet(host),
    }),
    "kube-proxy": (host) => ({
      ...kubeProxyStep(cluster, host),
      keyed: kubeProxy.mode === "none" ? undefined : ofProxy,
    }),
    join: () => ({ name: "join", ...forJoiners(plan) }),
  };
  const renderer = memoize((name: StepName) =>
    memoize((host: Host) => withFiles(table[name](host), givenFiles(cluster, host, name))),
  );
  const on = (host: Host, name: StepName): Step => renderer(name)(host);

  const ofNode = (host: Host): Step[] =>
    [
      ...(isControlPlaneOrEtcd(host) || !hasHostStep(plan, host) ? [] : (["host"] as const)),
      ...programsOfNode(cluster),
    ].flatMap((name) => {
      if (!host.roles.includes("control-plane")) return on(host, name);
      if (name === "runtime" || name === "endpoint") return [];
      // Under kubeadm this kubelet runs the API server, so it has started already, and only needs a prompt to join.
      const isRunning = name === "kubelet" && method === "kubeadm";
      return isRunning ? { name: "prompt", again: plan.joiners.includes(host.name) } : on(host, name);
    });
  return { on, ofNode };
}
