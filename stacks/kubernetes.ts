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
  PkiAuthority,
} from "../components";
import type { Role } from "../core/config";
import { publicEndpoint } from "../core/config/endpoint";
import type { ClusterRecord } from "../core/plan";
import type { Surveyed } from "./survey";

export interface Outputs {
  readonly kubeconfig: pulumi.Output<string>;
  readonly apiEndpoint: string;
  readonly nodes: Readonly<Record<string, { readonly address: string; readonly roles: readonly Role[] }>>;
  readonly record: pulumi.Output<ClusterRecord>;
}

export function kubernetes(name: string, { identity, hosts, record }: Surveyed): Outputs {
  const { cluster } = hosts.plan;
  const pki = new PkiAuthority(name, { cluster });
  const runtime = new HostRuntime(name, { hosts });
  const etcd = new EtcdCluster(name, { hosts, runtime, pki });
  const endpoint = new ApiEndpoint(name, { hosts, runtime });
  const kubelets = new Kubelets(name, { hosts, identity, pki, endpoint });
  const controlPlane = new ControlPlane(name, { hosts, identity, pki, etcd, after: [runtime.steps, kubelets.early] });
  const membership = kubelets.join(controlPlane);
  const network = {
    flannel: () => new FlannelNetwork(name, { hosts, pki, endpoint, membership }).ready,
    calico: () => new CalicoNetwork(name, { hosts, membership }).ready,
    none: () => [],
  }[cluster.kubernetes.cni]();
  const services = new ClusterServices(name, { hosts, pki, endpoint, membership, network });

  const apiEndpoint = publicEndpoint(cluster);
  return {
    kubeconfig: pulumi.secret(pki.kubeconfig("admin", apiEndpoint, `slipway-${pulumi.getStack()}`)),
    apiEndpoint,
    nodes: Object.fromEntries(cluster.hosts.map(({ name, address, roles }) => [name, { address, roles }])),
    // A run that fails must not record a cluster that it did not build.
    record: services.ready.urn.apply(() => record),
  };
}
