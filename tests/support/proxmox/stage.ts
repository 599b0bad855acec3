/** Does what a run does on Proxmox, with no engine and no hosts: the inspection, the plan, and the commands' work. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { utils } from "ssh2";
import { tuneVm } from "../../../components/machines/proxmox/actions";
import { updateImages } from "../../../components/machines/proxmox/images";
import { makeVm } from "../../../components/machines/proxmox/make";
import { makeOrderOf } from "../../../components/machines/proxmox/render";
import { loadCluster } from "../../../core/config";
import { overlay } from "../../../core/config/overlay";
import { withVmLogins } from "../../../core/config/machines";
import { inspectProxmox } from "../../../core/inspect/proxmox";
import { planVms } from "../../../core/plan/vms";
import { CLUSTER_ID as clusterId } from "../stacks";
import { IMAGE_URL } from ".";
import { TOKEN, makeCertificate } from "./server";
import { ProxmoxWithVms } from "./vms";

const KEY = utils.generateKeyPairSync("ecdsa", { bits: 256 }).private;

export class Stage {
  pve = new ProxmoxWithVms({ start() {}, stop() {}, erase() {} });
  record;

  async open() {
    const folder = mkdtempSync(join(tmpdir(), "pve-"));
    const pair = makeCertificate(join(folder, "key"), join(folder, "cert"));
    rmSync(folder, { recursive: true });
    this.server = await this.pve.listen({ host: "127.0.0.1", port: 0 }, pair);
    this.access = { endpoint: `https://127.0.0.1:${this.server.address().port}/`, apiToken: TOKEN, ca: `${pair.cert}` };
    this.pve.web.set(IMAGE_URL, "a disk");
    return this;
  }

  close() {
    this.server.close().closeAllConnections();
  }

  /** Hosts behind a jump host are not dialled by the inspection, and this machine has no namespace around it. */
  async plan(...layers) {
    const own = { "slipway:machines": this.access, "slipway:ssh": { jump: { address: "127.0.0.1" } } };
    const cluster = withVmLogins(loadCluster([...layers, own].reduce(overlay), "."), KEY);
    const [proxmox, { record }] = [cluster.machines, this];
    const facts = await inspectProxmox(cluster, proxmox, record);
    return { cluster, proxmox, clusterId, plan: planVms({ cluster, proxmox, clusterId, record, facts, nonce: "new" }) };
  }

  orderOf(host) {
    return { access: this.access, clusterId, host, vmId: this.pve.named(host).vmid };
  }

  async up(...layers) {
    const args = await this.plan(...layers);
    const { plan, proxmox } = args;
    await updateImages({ access: this.access, clusterId, image: proxmox.image, ...plan.images });
    for (const planned of plan.vms) {
      const order = {
        access: this.access,
        clusterId,
        host: planned.host.name,
        vmId: planned.vmId,
        shape: planned.shape,
      };
      if (!planned.guest) await makeVm(makeOrderOf(args, planned, order));
      else if (planned.changes.length > 0) await tuneVm(order);
    }
    const nodes = plan.vms.map(({ host: { name, address } }) => [name, { address, vm: plan.places.get(name) }]);
    this.record = { nodes: Object.fromEntries(nodes), birthSettings: plan.birthSettings, offlineVms: plan.offlineVms };
    return plan;
  }
}
