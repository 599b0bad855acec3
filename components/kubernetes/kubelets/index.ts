import * as pulumi from "@pulumi/pulumi";
import { withRole } from "../../../core/config";
import type { Hosts, Steps } from "../../hosts";
import type { ApiEndpoint } from "../endpoint";
import { approverStep } from "./render";

export interface KubeletsArgs {
  readonly hosts: Hosts;
  readonly endpoint: ApiEndpoint;
}

/** What the cluster does for kubelets that join by TLS bootstrap. Most kubelets are themselves started by `Nodes`. */
export class Kubelets extends pulumi.ComponentResource {
  constructor(
    name: string,
    private readonly args: KubeletsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:Kubelets", name, {}, opts);
    this.registerOutputs();
  }

  /**
   * Under kubeadm a control plane's kubelet runs the API server, and so starts before it. Gives each host's last resource.
   * @param runtime What `HostRuntime.install` gives.
   */
  start(runtime: Steps): Steps {
    const { hosts, endpoint } = this.args;
    const { cluster } = hosts.plan;
    if (cluster.kubernetes.method !== "kubeadm") return runtime;
    const controlPlanes = cluster.hosts.filter(({ name }) => runtime.has(name));
    return hosts.rollOut(this, controlPlanes, (host) => ({
      ...hosts.steps.on(host, "kubelet"),
      after: [runtime.get(host.name), endpoint.steps.get(host.name)],
    }));
  }

  /** Once this is done every Node exists with its labels and taints, and those that join have their tokens. */
  registerNodes(controlPlanes: Steps): pulumi.Resource {
    const { hosts } = this.args;
    const step = hosts.steps.on(hosts.primaryControlPlane, "admit");
    return hosts.clusterStep(this, { ...step, after: [...controlPlanes.values()] });
  }

  /** Once this is done the API server has reached and verified each new kubelet, and the tokens are withdrawn. */
  confirmJoins(registered: pulumi.Resource, nodes: Steps): pulumi.Resource {
    const { hosts } = this.args;
    const approvers = withRole(hosts.plan.cluster, "control-plane").map((host) =>
      hosts.step(this, host, { ...approverStep(), after: [registered] }),
    );
    const step = hosts.steps.on(hosts.primaryControlPlane, "join");
    return hosts.clusterStep(this, { ...step, after: [...approvers, ...nodes.values()] });
  }
}
