import * as pulumi from "@pulumi/pulumi";
import { Refusal } from "./core/config";
import { KubernetesCluster, OpenShiftCluster } from "./stacks/clusters";
import { external } from "./stacks/external";
import { runErrorOf } from "./stacks/refusal";
import { STACK_FILE_CLUSTER as NAME } from "./stacks/site";
import { loadStack } from "./stacks/stack-file";

/** The stack file has the args already, so the outputs hold only the rest of the cluster's state. */
const recordOf = ({ state }: KubernetesCluster | OpenShiftCluster): pulumi.Output<object> =>
  pulumi.unsecret(state.record);

function kubernetesStack(keys: object): object {
  const cluster = new KubernetesCluster(NAME, keys);
  const { kubeconfig, apiEndpoint, nodes, sshPrivateKey, registry, modules } = cluster;
  return {
    kubeconfig,
    apiEndpoint,
    nodes,
    sshPrivateKey,
    registry,
    modules,
    record: recordOf(cluster),
    vault: cluster.state.retained,
  };
}

function openshiftStack(keys: object): object {
  const cluster = new OpenShiftCluster(NAME, keys);
  const { kubeconfig, kubeadminPassword, apiEndpoint, consoleUrl, nodes, sshPrivateKey } = cluster;
  return { kubeconfig, kubeadminPassword, apiEndpoint, consoleUrl, nodes, sshPrivateKey, record: recordOf(cluster) };
}

export = async function main(): Promise<object> {
  try {
    const { keys, cluster } = loadStack();
    if ("externalCluster" in cluster) return await external(NAME, cluster);
    return "openshift" in cluster ? openshiftStack(keys) : kubernetesStack(keys);
  } catch (error) {
    throw error instanceof Refusal ? runErrorOf(error) : error;
  }
};
