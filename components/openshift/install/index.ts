import type { remote } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Host } from "../../../core/config";
import { bastionOf, bootingAs, fullName } from "../../../core/config/openshift";
import { publicKeyOf } from "../../../core/inspect/login";
import { installSettings, type OpenShiftPlan } from "../../../core/plan/openshift";
import { operationCommand } from "../../hosts/operation-command";
import type { ClaimedHosts } from "../../hosts/claimed";
import type { OpenShiftBastion } from "../bastion";
import type { Served } from "../bastion/web";
import type { ProxmoxVMs } from "../../machines/proxmox";
import { installConfig, kubeconfigFor } from "./render";

export interface OpenShiftInstallArgs {
  readonly hosts: ClaimedHosts<OpenShiftPlan>;
  readonly bastion: OpenShiftBastion;
  /** The private key that opens the account `core` on every machine. */
  readonly sshKey: string;
  readonly vms?: ProxmoxVMs;
}

type Made = Omit<Served, "machines"> & { readonly password: string };

function resultOf<T>(step: remote.Command): pulumi.Output<T> {
  return step.stdout.apply((said) => JSON.parse(/^@slipway result (.*)$/m.exec(said)?.[1] ?? "") as T);
}

/** From `install-config.yaml` to a cluster whose nodes have all joined. */
export class OpenShiftInstall extends pulumi.ComponentResource {
  readonly kubeconfig: pulumi.Output<string>;
  readonly kubeadminPassword: pulumi.Output<string>;
  /** Goes to the bastion's address, and resolves once this run's nodes have joined. */
  readonly directKubeconfig: pulumi.Output<string>;
  readonly ready: pulumi.Resource;

  constructor(
    private readonly prefix: string,
    private readonly args: OpenShiftInstallArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:OpenShiftInstall", prefix, {}, opts);
    const { hosts, bastion, vms } = args;
    const { cluster, machines } = hosts.plan;
    const made = resultOf<Made>(this.makeIgnition());
    const web = bastion.serve(
      made.apply((known) => ({
        ...known,
        kubeconfig: kubeconfigFor(cluster, known.kubeconfig, "127.0.0.1"),
        machines: Object.fromEntries(machines),
      })),
    );
    const bootstrapped = this.bootstrap(web, vms?.boot(bootingAs(cluster, "bootstrap", "master"), web) ?? []);
    const joined = this.join([bootstrapped, ...(vms?.boot(bootingAs(cluster, "worker"), bootstrapped) ?? [])]);
    const credentials = hosts.step(this, bastionOf(cluster), {
      name: "credentials",
      yieldsSecrets: true,
      after: [joined],
    });

    const kubeconfig = resultOf<Pick<Made, "kubeconfig">>(credentials).kubeconfig;
    this.kubeconfig = kubeconfig.apply((text) => kubeconfigFor(cluster, text));
    this.directKubeconfig = kubeconfig.apply((text) => kubeconfigFor(cluster, text, bastionOf(cluster).address));
    this.kubeadminPassword = made.apply(({ password }) => password.trim());
    this.ready = credentials;
    this.registerOutputs();
  }

  private makeIgnition(): remote.Command {
    const { hosts, bastion, sshKey } = this.args;
    const { cluster, clusterId, makesIgnition } = hosts.plan;
    return hosts.step(this, bastionOf(cluster), {
      name: "ignition",
      yieldsSecrets: true,
      ...(makesIgnition && { again: true, thisRun: "make" }),
      settings: {
        settings: JSON.stringify(installSettings(cluster, clusterId)),
        "masters-schedulable": String(cluster.openshift.mastersSchedulable),
      },
      secrets: () => ({
        settings: { "install-config": installConfig(cluster, publicKeyOf({ address: "", privateKey: sshKey })) },
      }),
      after: [bastion.tools, bastion.records],
    });
  }

  private bootstrap(web: remote.Command, booted: readonly pulumi.Resource[]): pulumi.CustomResource {
    const { hosts, bastion, vms } = this.args;
    const { cluster, isInstalled } = hosts.plan;
    const [{ name, address }] = bootingAs(cluster, "bootstrap") as [Host];
    const order = {
      machine: { name, address, vm: vms?.orderOf({ name }) },
      replays: [bastion.balancer, web].map(({ create, stdin }) => ({ command: create, input: stdin })),
    };
    const summary = isInstalled ? [] : ["Waiting for bootstrap", `Retiring ${name}`];
    return this.operation("bootstrap", summary, order, [web, ...booted]);
  }

  private join(after: readonly pulumi.Resource[]): pulumi.Resource {
    const { cluster, machines, joiners, leavers, isInstalled } = this.args.hosts.plan;
    const nodes = bootingAs(cluster, "master", "worker").map((host) => ({
      name: fullName(cluster, host),
      address: host.address,
      machine: machines.get(host.name),
      isJoining: joiners.includes(host.name),
    }));
    const summary = [
      ...joiners.map((name) => `Letting ${name} in`),
      ...leavers.map(({ name }) => `Draining and deleting ${name}`),
    ];
    return this.operation("nodes", summary, { nodes, leavers, finishesInstall: !isInstalled }, after);
  }

  private operation(
    name: string,
    summary: readonly string[],
    own: object,
    after: readonly pulumi.Resource[],
  ): pulumi.CustomResource {
    const { hosts, sshKey } = this.args;
    const { cluster, clusterId } = hosts.plan;
    const [bastion, { timeoutMinutes }] = [bastionOf(cluster), cluster.openshift];
    const order = {
      ...own,
      clusterId,
      sshKey,
      timeoutMinutes,
      bastion: bastion.name,
      route: hosts.pinnedRouteOf(bastion),
    };
    return operationCommand(`${this.prefix}-${name}`, { verb: `openshift-${name}`, summary, order, after }, this);
  }
}
