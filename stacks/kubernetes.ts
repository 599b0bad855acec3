import * as pulumi from "@pulumi/pulumi";
import {
  ApiEndpoint,
  CalicoNetwork,
  ClusterServices,
  ControlPlane,
  EtcdCluster,
  FlannelNetwork,
  HostRuntime,
  KubeCluster,
  Kubelets,
  Operations,
  PkiAuthority,
} from "../components";
import { imagesFor } from "../core/supply/bundle/contents";
import type { Vault } from "../components/operations";
import { whenDone } from "../components/hosts/guard";
import { trustRegistry } from "../components/applications/registry/trust";
import type { Image } from "../core/supply/images/archive";
import type { Host } from "../core/config";
import { directEndpoint, publicEndpoint } from "../core/config/endpoint";
import type { ClusterRecord, Plan } from "../core/plan";
import { installApplications, registryOf, type ApplicationOutputs, type PreparedApplications } from "./applications";
import { nodesOutput, type Nodes } from "./site";
import type { Surveyed } from "./survey";

export interface Outputs extends ApplicationOutputs {
  readonly kubeconfig: pulumi.Output<string>;
  readonly apiEndpoint: string;
  readonly nodes: Nodes;
  /** Set if Slipway made the key that logs in to its VMs. */
  readonly sshPrivateKey?: pulumi.Output<string>;
  readonly record: pulumi.Output<ClusterRecord>;
  readonly vault: pulumi.Output<Vault>;
}

/** A bundle's images for the cluster itself, and the modules' where no registry takes them. */
function imagesToLoad(plan: Plan, host: Host, { bundle, registry, prepared }: PreparedApplications): Image[] {
  const images = [
    ...imagesFor(plan, host).flatMap((name) => bundle?.image(name) ?? []),
    ...((registry ? [] : prepared?.images) ?? []),
  ];
  return [...new Map(images.map((image) => [image.name, image])).values()];
}

export async function kubernetes(name: string, surveyed: Surveyed): Promise<Outputs> {
  const { identity, hosts, record, sshKey, vault, applications = { probes: false } } = surveyed;
  const { cluster } = hosts.plan;
  const pki = new PkiAuthority(name, { cluster });
  const operations = new Operations(name, { hosts, pki, vault });
  const runtime = new HostRuntime(name, {
    hosts,
    after: [operations.begun],
    upgraded: operations.upgraded,
    imagesOf: (host) => imagesToLoad(hosts.plan, host, applications),
  });
  const registry = registryOf(name, applications);
  const trusted = trustRegistry(hosts, runtime, registry?.access);
  const etcd = new EtcdCluster(name, { hosts, runtime, pki });
  const endpoint = new ApiEndpoint(name, { hosts, runtime });
  const kubelets = new Kubelets(name, { hosts, identity, pki, runtime, endpoint });
  const controlPlane = new ControlPlane(name, { hosts, identity, pki, etcd, runtime, endpoint, kubelets });
  const membership = kubelets.join(controlPlane);
  const network = {
    flannel: () => new FlannelNetwork(name, { hosts, pki, runtime, endpoint, membership }).ready,
    calico: () => new CalicoNetwork(name, { hosts, membership }).ready,
    none: () => [],
  }[cluster.kubernetes.cni]();
  const services = new ClusterServices(name, { hosts, pki, endpoint, membership, network });
  const ready = operations.settle(runtime, controlPlane, services.ready);

  // An ID is unknown only until its resource exists, so no later preview loses sight of the cluster.
  const kubeconfig = ready.id.apply(() => pki.keys.kubeconfig("admin", directEndpoint(cluster)));
  const installed =
    applications.record &&
    (await installApplications(name, applications, {
      cluster: new KubeCluster(name, { kubeconfig, identifier: "built", builtWith: identity }),
      ...{ registry, trusted },
    }));
  const done = operations.guard([ready, ...trusted, ...(installed?.done ?? [])]);

  const apiEndpoint = publicEndpoint(cluster);
  return {
    ...installed?.outputs,
    kubeconfig: pulumi.secret(pki.keys.kubeconfig("admin", apiEndpoint, `slipway-${pulumi.getStack()}`)),
    apiEndpoint,
    nodes: nodesOutput(cluster),
    ...(sshKey !== undefined && { sshPrivateKey: pulumi.secret(sshKey) }),
    record: whenDone(done).apply(() => record),
    vault: pulumi.secret(operations.vault),
  };
}
