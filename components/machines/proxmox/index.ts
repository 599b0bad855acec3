import type * as proxmoxve from "@muhlba91/pulumi-proxmoxve";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Host, Proxmox, Site } from "../../../core/config";
import { isFree } from "../../../core/inspect/proxmox";
import { ProxmoxApi } from "../../../core/inspect/proxmox-api";
import type { PlannedImage, PlannedVm, VmPlan } from "../../../core/plan/vms";
import { operationCommand } from "../../hosts/operation-command";
import { slipwayCommand } from "../../hosts/slipway-command";
import { formerUrn, providerOf } from "../../state";
import type { TuneOrder, VmOrder } from "./actions";
import { vmArgs } from "./render";

export interface ProxmoxVMsArgs {
  readonly cluster: Site;
  readonly proxmox: Proxmox;
  readonly clusterId: string;
  readonly plan: VmPlan;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports -- Only a stack on Proxmox pays for loading it.
const sdk = (): typeof proxmoxve => require("@muhlba91/pulumi-proxmoxve") as typeof proxmoxve;

const DOWNLOAD_SECONDS = 3600;
/** The provider fills these in by itself, and would then see a difference. */
const READ_BACK = ["cdrom", "efiDisk", "vga", "machine", "bios", "started", "onBoot", "macAddresses"];

/**
 * The provider only makes VMs. It knows one by its ID alone, and would change or delete whichever VM holds that ID
 * by now, so changes and removals are Slipway's own commands, which read the VM's owner tag first.
 */
export class ProxmoxVMs extends pulumi.ComponentResource {
  /** By host name. Each resolves once its VM has been started. */
  readonly ready = new Map<string, pulumi.Output<unknown>>();
  private readonly provider: proxmoxve.Provider;
  /** By node. VMs that are made side by side on one node time out on its locks. */
  private readonly latest = new Map<string, pulumi.CustomResource>();

  constructor(
    private readonly prefix: string,
    private readonly args: ProxmoxVMsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:ProxmoxVMs", prefix, {}, opts);
    const { endpoint, apiToken, insecure } = args.proxmox;
    // Without these aliases a move of the component would download the image again, and then delete it.
    const former = formerUrn((stored) => {
      const { fileName, description } = stored.inputs ?? {};
      const isOurs =
        stored.type.startsWith("proxmoxve:") && `${String(fileName)} ${String(description)}`.includes(args.clusterId);
      return isOurs && providerOf(stored);
    });
    this.provider = new (sdk().Provider)(
      `${prefix}-proxmox`,
      { endpoint, apiToken, insecure },
      { parent: this, aliases: [former] },
    );
    const images = new Map(
      args.plan.images.flatMap((image) => {
        const file = this.download(image);
        return image.nodes.map((node) => [node, file] as const);
      }),
    );
    for (const planned of args.plan.vms.filter(({ host }) => !host.vm.networkBoot)) {
      this.declare(planned, planned.guest ? undefined : images.get(planned.node));
    }
    this.registerOutputs();
  }

  /** Declares those of these hosts that are VMs and boot from the network, which must be able to serve them first. */
  boot(hosts: readonly Host[], after: pulumi.CustomResource): pulumi.Resource[] {
    const chosen = this.args.plan.vms.filter(({ host }) => hosts.some(({ name }) => name === host.name));
    return chosen.map((planned) => this.declare(planned, undefined, after));
  }

  orderOf({ name }: Pick<Host, "name">): VmOrder | undefined {
    const { proxmox, clusterId, plan } = this.args;
    const { endpoint, apiToken, insecure } = proxmox;
    const vmId = plan.places.get(name)?.vmId;
    return vmId === undefined ? undefined : { access: { endpoint, apiToken, insecure }, clusterId, host: name, vmId };
  }

  private declare(planned: PlannedVm, image?: pulumi.CustomResource, after?: pulumi.CustomResource): pulumi.Resource {
    const { host, node, guest } = planned;
    const order = this.orderOf(host) as VmOrder;
    const removal = new local.Command(
      `${this.prefix}-${host.name}-removal`,
      {
        delete: slipwayCommand("vm-remove"),
        stdin: pulumi.secret(JSON.stringify(order)),
        addPreviousOutputInEnv: false,
      },
      { parent: this },
    );
    const vm = this.make(planned, image, [removal, image, after, guest ? undefined : this.latest.get(node)]);
    if (!guest) this.latest.set(node, vm);
    this.ready.set(host.name, pulumi.all([vm.id, this.tune(planned, order, vm).id]));
    return vm;
  }

  private download({ fileName, nodes: [nodeName = ""] }: PlannedImage): pulumi.CustomResource {
    const { image, imageDatastore } = this.args.proxmox;
    const former = formerUrn(
      ({ urn, inputs }) => inputs?.fileName === fileName && inputs.datastoreId === imageDatastore && urn,
    );
    return new (sdk().download.File)(
      `${this.prefix}-${imageDatastore}-${fileName}`,
      {
        ...{ nodeName, fileName, url: image?.url ?? "" },
        datastoreId: imageDatastore,
        contentType: "import",
        checksum: image?.sha256,
        checksumAlgorithm: "sha256",
        uploadTimeout: DOWNLOAD_SECONDS,
        overwrite: false,
        // The file's name holds the cluster ID, so one that exists already is from a run of this stack that was killed.
        overwriteUnmanaged: true,
      },
      { parent: this, provider: this.provider, ignoreChanges: ["nodeName", "url"], aliases: [former] },
    );
  }

  /** Its name holds its instance ID, so a VM that was deleted by hand is a new resource, and needs no refresh. */
  private make(
    planned: PlannedVm,
    image: pulumi.CustomResource | undefined,
    earlier: readonly (pulumi.CustomResource | undefined)[],
  ): pulumi.CustomResource {
    const { cluster, proxmox, clusterId, plan } = this.args;
    const { host, vmId, instanceId, guest } = planned;
    const dependsOn = earlier.filter((resource) => resource !== undefined);
    const inputs = vmArgs(cluster, proxmox, clusterId, planned, {
      image: image?.id,
      template: guest ? undefined : plan.template,
    });
    // The provider takes "already exists" for success, and minutes may have passed since the plan found the ID free.
    const whileFree = async (): Promise<number> => {
      if (await isFree(new ProxmoxApi(proxmox), vmId)) return vmId;
      throw new pulumi.RunError(`${host.name}: someone has just taken the VM ID ${vmId}. Give it a free vm.vmId.`);
    };
    const isMaking = guest === undefined && !pulumi.runtime.isDryRun();
    return new (sdk().VmLegacy)(
      `${this.prefix}-${host.name}-vm-${instanceId}`,
      { ...inputs, vmId: isMaking ? pulumi.all(dependsOn.map(({ id }) => id)).apply(whileFree) : vmId },
      {
        parent: this,
        provider: this.provider,
        dependsOn,
        retainOnDelete: true,
        ignoreChanges: [...Object.keys(inputs), ...READ_BACK],
      },
    );
  }

  private tune({ host, shape, changes }: PlannedVm, order: VmOrder, vm: pulumi.Resource): local.Command {
    const work = {
      verb: "vm-tune",
      summary: changes.map(({ what }) => what),
      order: { ...order, shape } satisfies TuneOrder,
    };
    return operationCommand(`${this.prefix}-${host.name}-size`, { ...work, after: [vm] }, this);
  }
}
