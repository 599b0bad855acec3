import type { types } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Hosts } from "../components";
import { failRunIfAny } from "../components/hosts/applied";
import { refuse } from "../core/config";
import type { KubernetesClusterArgs, OpenShiftClusterArgs } from "./arg-types";
import { ClusterComponent } from "./cluster-component";
import { kubernetes, type Outputs } from "./kubernetes";
import { openshift, type OpenShiftOutputs } from "./openshift";
import type { NodeList } from "./site";
import { survey } from "./survey";

/** A Kubernetes cluster with its machines, registry and modules. Its args are the keys of a stack file. */
export class KubernetesCluster extends ClusterComponent<Outputs & { readonly hosts: Hosts }> {
  /** An administrator's login, which resolves once the cluster works. Secret. */
  readonly kubeconfig: pulumi.Output<string> = this.output(({ kubeconfig }) => kubeconfig);
  readonly apiEndpoint: pulumi.Output<string> = this.output(({ apiEndpoint }) => apiEndpoint);
  readonly nodes: pulumi.Output<NodeList> = this.output(({ nodes }) => nodes);
  /** Set if Slipway made the key that logs in to its VMs. Secret. */
  readonly sshPrivateKey: pulumi.Output<string | undefined> = this.output(({ sshPrivateKey }) => sshPrivateKey);
  readonly registry: pulumi.Output<{ address: string; ca?: string } | undefined> = this.output(
    ({ registry }) => registry,
  );
  readonly modules: pulumi.Output<readonly string[] | undefined> = this.output(({ modules }) => modules);

  constructor(name: string, args: KubernetesClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:KubernetesCluster", name, args, opts, async (cluster, context) => {
      if (!("kubernetes" in cluster)) refuse(name, "its args are not those of Kubernetes", "Use OpenShiftCluster");
      const surveyed = await survey(name, cluster, undefined, context);
      return { ...(await kubernetes(name, surveyed)), hosts: surveyed.hosts };
    });
  }

  /** For a `remote.Command` of your own, with the host's key pinned. It resolves once the cluster works. Secret. */
  connectionTo(host: string): pulumi.Output<types.input.remote.ConnectionArgs> {
    const route = this.output(({ hosts, kubeconfig }) => {
      const names = hosts.plan.cluster.hosts.map(({ name }) => name);
      const problem = { where: host, what: "the cluster has no such host", fix: `Use one of ${names.join(", ")}` };
      // A preview leaves out a host whose address it does not know.
      if (!names.includes(host)) return pulumi.runtime.isDryRun() ? { host } : (failRunIfAny([problem]) as never);
      return kubeconfig.apply(() => hosts.pinnedRouteOf({ name: host })).apply(({ sudoPassword: _, ...rest }) => rest);
    });
    return pulumi.secret(route);
  }
}

/** An OpenShift or OKD cluster with its bastion and machines. Its args are the keys of a stack file. */
export class OpenShiftCluster extends ClusterComponent<OpenShiftOutputs> {
  /** An administrator's login, which resolves once the nodes have joined. Secret. */
  readonly kubeconfig: pulumi.Output<string> = this.output(({ kubeconfig }) => kubeconfig);
  /** Secret. */
  readonly kubeadminPassword: pulumi.Output<string> = this.output(({ kubeadminPassword }) => kubeadminPassword);
  readonly apiEndpoint: pulumi.Output<string> = this.output(({ apiEndpoint }) => apiEndpoint);
  readonly consoleUrl: pulumi.Output<string> = this.output(({ consoleUrl }) => consoleUrl);
  readonly nodes: pulumi.Output<NodeList> = this.output(({ nodes }) => nodes);
  /** Opens the account `core` on every machine. Secret. */
  readonly sshPrivateKey: pulumi.Output<string> = this.output(({ sshPrivateKey }) => sshPrivateKey);

  constructor(name: string, args: OpenShiftClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:OpenShiftCluster", name, args, opts, async (cluster, context) =>
      "openshift" in cluster
        ? openshift(name, cluster, context)
        : refuse("slipway:openshift", "it is missing", "Set it, or use KubernetesCluster"),
    );
  }
}
