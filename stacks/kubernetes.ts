/** The second half of the runbook for Kubernetes. Each stage is given those that it waits for. */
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
  Nodes,
  Operations,
} from "../components";
import { trustSteps } from "../components/applications/registry/trust";
import type { Prerequisite } from "../components/hosts";
import { whenDone } from "../components/hosts/guard";
import type { RetainedSecrets } from "../components/operations";
import { isControlPlaneOrEtcd, nodesOf, withRole, type Host } from "../core/config";
import { directEndpoint, publicEndpoint } from "../core/config/endpoint";
import { waitsForUpgrade, type ClusterRecord, type Plan } from "../core/plan";
import { imagesFor } from "../core/supply/bundle/contents";
import type { Image } from "../core/supply/images/archive";
import { installApplications, registryOf, type ApplicationOutputs, type PreparedApplications } from "./applications";
import { STACK_FILE_CLUSTER, nodesOutput, type NodeList } from "./site";
import { copyState } from "./state-copy";
import type { Surveyed } from "./survey";

export interface Outputs extends ApplicationOutputs {
  readonly kubeconfig: pulumi.Output<string>;
  readonly apiEndpoint: string;
  readonly nodes: NodeList;
  /** Set if Slipway made the key that logs in to its VMs. */
  readonly sshPrivateKey?: pulumi.Output<string>;
  readonly record: pulumi.Output<ClusterRecord>;
  readonly vault: pulumi.Output<RetainedSecrets>;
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
  const {
    identity,
    pki,
    hosts,
    record,
    sshKey,
    retained,
    stateCopy,
    opts,
    applications = { probes: false },
  } = surveyed;
  const { plan } = hosts;
  const { cluster } = plan;
  const controlPlanes = withRole(cluster, "control-plane");
  const isBehind = (host: Host): boolean => waitsForUpgrade(plan, host);

  // 8. Take a snapshot if etcd is about to change, evict the members that leave, and begin a rotation of the CAs.
  const operations = new Operations(name, { hosts, pki, retained }, opts);

  // 9. Install packages and fetch downloads on every host, which restarts nothing.
  const imagesOf = (host: Host): Image[] => imagesToLoad(plan, host, applications);
  const runtime = new HostRuntime(name, { hosts, after: [operations.begun], imagesOf }, opts);
  // A cluster that kubeadm built has its control planes and etcd members taken over here, and its workers in step 13.
  const [early, workers] = [true, false].map((wanted) =>
    cluster.hosts.filter((host) => isControlPlaneOrEtcd(host) === wanted),
  ) as [Host[], Host[]];
  if (cluster.takeOver) runtime.holdFor(early, (after) => operations.takeOver("control-planes", early, after));

  // 10. Bring up etcd, and then the control planes with what they run on.
  const etcd = new EtcdCluster(name, { hosts, runtime }, opts);
  const endpoint = new ApiEndpoint(name, { hosts, runtime }, opts);
  const kubelets = new Kubelets(name, { hosts, endpoint }, opts);
  const started = kubelets.start(runtime.install(controlPlanes.filter((host) => !isBehind(host))));
  const controlPlane = new ControlPlane(name, { hosts, etcd, runtime, endpoint, started }, opts);

  // 11. In an upgrade the API servers have gone first, and the nodes that are behind are now drained and upgraded.
  const upgraded = operations.upgradeNodes(runtime, controlPlane);
  const restarted = kubelets.start(runtime.install(controlPlanes.filter(isBehind), upgraded));

  // 12. Register the Nodes, and apply the pod network's objects.
  const registered = kubelets.registerNodes(controlPlane.steps);
  const Network = { flannel: FlannelNetwork, calico: CalicoNetwork, none: undefined }[cluster.kubernetes.cni];
  const network = Network ? new Network(name, { hosts, registered }, opts).applied : registered;

  // 13. Make each host a node: the new ones at once, and those in service wave by wave.
  if (cluster.takeOver)
    runtime.holdFor(workers, (after) => operations.takeOver("workers", workers, [...after, network]));
  const registry = registryOf(name, applications, opts);
  const after = (host: Host): Prerequisite[] => [
    ...runtime.prepared(host),
    restarted.get(host.name) ?? (isBehind(host) ? upgraded : undefined),
    network,
  ];
  const nodes = new Nodes(name, { hosts, after, moreSteps: trustSteps(plan, registry?.access) }, opts);
  const joined = kubelets.confirmJoins(registered, runtime.loadImages(nodesOf(cluster), nodes.steps));

  // 14. Start DNS and the add-ons, and only then take away the nodes and add-ons that leave.
  const services = new ClusterServices(name, { hosts, joined }, opts);
  const ready = operations.retire([...services.ready, upgraded]);

  // 15. Install the registry and the modules. An ID is unknown only until its resource exists, so later previews see the cluster.
  const kubeconfig = ready.id.apply(() => pki.keys.kubeconfig("admin", directEndpoint(cluster)));
  const installed =
    applications.record &&
    (await installApplications(name, applications, {
      cluster: new KubeCluster(name, { kubeconfig, identifier: "built", builtWith: identity }, opts),
      ...{ registry, areNodesOurs: true, opts },
    }));

  // 16. Leave a copy of the state in the S3 store. It does not wait for the modules, since one that fails must not leave the keys unsaved.
  const apiEndpoint = publicEndpoint(cluster);
  const context = ["slipway", pulumi.getStack(), ...(name === STACK_FILE_CLUSTER ? [] : [name])].join("-");
  const login = pki.keys.kubeconfig("admin", apiEndpoint, context);
  const vault = pulumi.secret(
    pulumi.all([operations.retained, identity.snapshotKey]).apply(([kept, snapshotKey]) => ({ ...kept, snapshotKey })),
  );
  const run = { record, retained: vault, kubeconfig: login, sshPrivateKey: sshKey };
  const copied = stateCopy
    ? [copyState(name, stateCopy, run, { authority: pki.keys.signer("ca").cert, after: [ready], parent: operations })]
    : [];
  const done = operations.guard([ready, ...copied, ...(installed?.done ?? [])]);

  return {
    ...installed?.outputs,
    kubeconfig: pulumi.secret(done.id.apply(() => login)),
    apiEndpoint,
    nodes: nodesOutput(cluster),
    ...(sshKey !== undefined && { sshPrivateKey: pulumi.secret(sshKey) }),
    record: whenDone(done).apply(() => record),
    vault,
  };
}
