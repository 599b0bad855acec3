import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Host, ProxmoxAccess } from "../../../core/config";
import { fileNameOf } from "../../../core/plan/vm-images";
import type { PlannedVm } from "../../../core/plan/vms";
import { whenApplied } from "../../hosts/applied";
import { operationCommand, type Work } from "../../hosts/operation-command";
import { slipwayCommand } from "../../hosts/slipway-command";
import type { TuneOrder, VmOrder } from "./actions";
import type { FilesOrder, ImagesOrder } from "./images";
import { makeOrderOf, type ProxmoxVMsArgs } from "./render";

export type { ProxmoxVMsArgs };

/** Two commands for each host: one makes or changes its VM, and the other removes it. */
export class ProxmoxVMs extends pulumi.ComponentResource {
  /** By host name. Each resolves once its VM has been started. */
  readonly ready = new Map<string, pulumi.Output<unknown>>();
  private readonly access: ProxmoxAccess;
  private readonly files: local.Command;
  private readonly images: local.Command;
  /** By node. VMs that are made side by side on one node time out on its locks. */
  private readonly latest = new Map<string, pulumi.Resource>();

  constructor(
    private readonly prefix: string,
    private readonly args: ProxmoxVMsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:ProxmoxVMs", prefix, {}, opts);
    const { proxmox, clusterId, plan } = args;
    const { endpoint, apiToken, insecure, ca } = proxmox;
    this.access = { endpoint, apiToken, insecure, ca };
    this.files = this.onDelete("proxmox-files", "vm-files-remove", { access: this.access, clusterId });
    this.images = this.updateImages();
    for (const planned of plan.vms.filter(({ host }) => !host.vm.networkBoot)) this.declare(planned);
    // Pulumi deletes these once they are no longer declared, which is when their node is back.
    for (const [host, { vm }] of Object.entries(plan.offlineVms ?? {})) {
      this.removal({ access: this.access, clusterId, host, vmId: vm.vmId });
    }
    this.registerOutputs();
  }

  /**
   * Declares those of these hosts that are VMs and boot from the bastion, which must be able to serve them first.
   * @param isoUrlOf Given if they boot from an ISO, and not from the network.
   */
  boot(hosts: readonly Host[], after: pulumi.CustomResource, isoUrlOf?: (host: Host) => string): pulumi.Resource[] {
    const chosen = this.args.plan.vms.filter(({ host }) => hosts.some(({ name }) => name === host.name));
    return chosen.map((planned) => this.declare(planned, after, isoUrlOf?.(planned.host)));
  }

  orderOf({ name }: Pick<Host, "name">): VmOrder | undefined {
    const { clusterId, plan } = this.args;
    const vmId = plan.places.get(name)?.vmId;
    return vmId === undefined ? undefined : { access: this.access, clusterId, host: name, vmId };
  }

  private onDelete(name: string, verb: string, order: FilesOrder, dependsOn?: pulumi.Resource): local.Command {
    const stdin = pulumi.secret(JSON.stringify(order));
    return new local.Command(
      `${this.prefix}-${name}`,
      { delete: slipwayCommand(verb), stdin, addPreviousOutputInEnv: false },
      { parent: this, dependsOn },
    );
  }

  /** It depends on the files' removal, so a destroy deletes no ISO that a VM still has. */
  private removal(order: VmOrder): local.Command {
    return this.onDelete(`${order.host}-removal`, "vm-remove", order, this.files);
  }

  private updateImages(): local.Command {
    const { proxmox, clusterId, plan } = this.args;
    const { downloads, stale } = plan.images;
    const summary = [
      ...downloads.map(({ node }) => `download the image on ${node}`),
      ...stale.map(({ node, volume }) => `delete ${fileNameOf(volume)} on ${node}`),
    ];
    const order: ImagesOrder = { access: this.access, clusterId, image: proxmox.image, downloads, stale };
    const work = { verb: "vm-images", summary, order, after: [this.files] };
    return operationCommand(`${this.prefix}-proxmox-images`, work, this);
  }

  private declare(planned: PlannedVm, after?: pulumi.Resource, isoUrl?: string): pulumi.Resource {
    const { host, node, guest, shape, changes } = planned;
    const order = { ...(this.orderOf(host) as VmOrder), shape } satisfies TuneOrder;
    const removal = this.removal(this.orderOf(host) as VmOrder);
    const work: Work = guest
      ? { verb: "vm-tune", summary: changes.map(({ what }) => what), order, after: [removal, after] }
      : {
          verb: "vm-make",
          summary: [`make the VM on ${node}`],
          order: makeOrderOf(this.args, planned, order, isoUrl),
          after: [removal, after, this.images, this.latest.get(node)],
        };
    const vm = operationCommand(`${this.prefix}-${host.name}-vm`, work, this);
    if (!guest) this.latest.set(node, vm);
    // A command that makes a VM again has its old ID, while its output is unknown until it has run.
    this.ready.set(host.name, guest ? vm.id : whenApplied(vm));
    return vm;
  }
}
