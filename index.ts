import { Refusal, vmHosts, type Cluster } from "./core/config";
import { hasOwnKey } from "./core/config/machines";
import { KubernetesCluster, OpenShiftCluster } from "./stacks/clusters";
import { external } from "./stacks/external";
import { runErrorOf } from "./stacks/refusal";
import { STACK_FILE_CLUSTER as NAME } from "./stacks/site";
import { loadStack } from "./stacks/stack-file";

/**
 * Pulumi warns of an output that has no value, so the stack has only those that it can fill. The record stays as secret as
 * the state that it is part of, or Pulumi would print all of it below each plan and each failure.
 */
function kubernetesStack(keys: object, given: Cluster): object {
  const cluster = new KubernetesCluster(NAME, keys);
  const { kubeconfig, apiEndpoint, nodes, sshPrivateKey, registry, modules } = cluster;
  return {
    kubeconfig,
    apiEndpoint,
    nodes,
    ...(!vmHosts(given).every(hasOwnKey) && { sshPrivateKey }),
    ...(given.registry && { registry }),
    ...(given.modules && { modules }),
    record: cluster.state.record,
    vault: cluster.state.retained,
  };
}

function openshiftStack(keys: object): object {
  const cluster = new OpenShiftCluster(NAME, keys);
  const { kubeconfig, kubeadminPassword, apiEndpoint, consoleUrl, nodes, sshPrivateKey } = cluster;
  return { kubeconfig, kubeadminPassword, apiEndpoint, consoleUrl, nodes, sshPrivateKey, record: cluster.state.record };
}

export = async function main(): Promise<object> {
  try {
    const { keys, cluster } = loadStack();
    if ("externalCluster" in cluster) return await external(NAME, cluster);
    return "openshift" in cluster ? openshiftStack(keys) : kubernetesStack(keys, cluster);
  } catch (error) {
    throw error instanceof Refusal ? runErrorOf(error) : error;
  }
};
