import * as pulumi from "@pulumi/pulumi";
import {
  ApiEndpoint,
  CalicoNetwork,
  ClusterServices,
  ControlPlane,
  EtcdCluster,
  FlannelNetwork,
  HostRuntime,
  Kubelets,
  Operations,
  PkiAuthority,
} from "../components";
import type { Vault } from "../components/errands";
import { publicEndpoint } from "../core/config/endpoint";
import type { ClusterRecord } from "../core/plan";
import { nodesOutput, type Nodes } from "./site";
import type { Surveyed } from "./survey";

export interface Outputs {
  readonly kubeconfig: pulumi.Output<string>;
  readonly apiEndpoint: string;
  readonly nodes: Nodes;
  /** Set if Slipway made the key that logs in to its VMs. */
  readonly sshPrivateKey?: pulumi.Output<string>;
  readonly record: pulumi.Output<ClusterRecord>;
  readonly vault: pulumi.Output<Vault>;
}

export function kubernetes(name: string, { identity, hosts, record, sshKey, vault }: Surveyed): Outputs {
  const { cluster } = hosts.plan;
  const pki = new PkiAuthority(name, { cluster });
  const operations = new Operations(name, { hosts, pki, vault });
  const runtime = new HostRuntime(name, { hosts, after: [operations.begun], upgraded: operations.upgraded });
  const etcd = new EtcdCluster(name, { hosts, runtime, pki });
  const endpoint = new ApiEndpoint(name, { hosts, runtime });
  const kubelets = new Kubelets(name, { hosts, identity, pki, runtime, endpoint });
  const controlPlane = new ControlPlane(name, { hosts, identity, pki, etcd, runtime, kubelets });
  const membership = kubelets.join(controlPlane);
  const network = {
    flannel: () => new FlannelNetwork(name, { hosts, pki, runtime, endpoint, membership }).ready,
    calico: () => new CalicoNetwork(name, { hosts, membership }).ready,
    none: () => [],
  }[cluster.kubernetes.cni]();
  const services = new ClusterServices(name, { hosts, pki, endpoint, membership, network });
  const done = operations.finish(runtime, controlPlane, services.ready);

  const apiEndpoint = publicEndpoint(cluster);
  return {
    kubeconfig: pulumi.secret(pki.keys.kubeconfig("admin", apiEndpoint, `slipway-${pulumi.getStack()}`)),
    apiEndpoint,
    nodes: nodesOutput(cluster),
    ...(sshKey !== undefined && { sshPrivateKey: pulumi.secret(sshKey) }),
    // A run that fails must not record a cluster that it did not build.
    record: done.urn.apply(() => record),
    vault: pulumi.secret(operations.vault),
  };
}
