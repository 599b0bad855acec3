/** The double's VMs. Their settings are read back normalised, and some wait for the next start, as on a real server. */
import { randomUUID } from "node:crypto";
import { ProxmoxDouble } from "./double";
import { fail } from "./server";

const IMAGE_GIB = 3;
const NUMBERS = [
  "cores",
  "sockets",
  "balloon",
  "onboot",
  "acpi",
  "kvm",
  "numa",
  "tablet",
  "protection",
  "template",
  "ciupgrade",
  "cpuunits",
];
const WAITS_FOR_START = ["cores", "sockets", "cpu", "memory"];
const PRIVILEGES = [
  [/^(cores|sockets|cpu)$/, "CPU"],
  [/^memory$/, "Memory"],
  [/^(scsi|virtio)\d/, "Disk"],
  [/^ide\d/, "CDROM"],
  [/^net\d/, "Network"],
  [/^(ci|ipconfig|sshkeys|nameserver)/, "Cloudinit"],
  [/^(scsihw|serial\d)$/, "HWType"],
  [/./, "Options"],
];

export const partsOf = (text) =>
  Object.fromEntries(text.split(",").map((part) => (part.includes("=") ? part.split("=") : ["file", part])));
const textOf = (first, parts) =>
  [
    first,
    ...Object.entries(parts)
      .sort()
      .map((pair) => pair.join("=")),
  ].join(",");

export class ProxmoxWithVms extends ProxmoxDouble {
  /** By ID. One that is `hidden` is beyond the token's sight. */
  vms = new Map();

  /** @param power Does what a VM's `start`, `stop` and `erase` mean. */
  constructor(readonly power) {
    super();
    this.route("GET cluster/resources", () =>
      [...this.vms.values()]
        .filter(({ hidden }) => !hidden)
        .map(({ vmid, node, status, config, pool }) => ({
          ...{ id: `qemu/${vmid}`, type: "qemu", vmid, node, pool, name: config.name, template: config.template ?? 0 },
          status: this.nodes[node].status === "online" ? status : "unknown",
          maxmem: Number(config.memory) * 2 ** 20,
        })),
    );
    this.route("GET cluster/nextid", ({ vmid }) =>
      this.vms.has(Number(vmid))
        ? fail(400, "Parameter verification failed.", { vmid: `VM ${vmid} already exists` })
        : vmid,
    );
    this.route("GET pools", ({ poolid: only }) =>
      this.pools
        .filter((poolid) => this.privileges.has("Pool.Audit") && poolid === (only ?? poolid))
        .map((poolid) => ({
          poolid,
          members:
            only &&
            [...this.vms.values()]
              .filter(({ pool }) => pool === poolid)
              .map(({ vmid, node }) => ({ id: `qemu/${vmid}`, type: "qemu", vmid, node })),
        })),
    );
    this.onNode("POST qemu", ["VM.Allocate"], ({ node, vmid, pool, ...values }) => {
      this.needFree(vmid);
      return this.task(node, "qmcreate", vmid, () => {
        const vm = {
          vmid: Number(vmid),
          node,
          pool,
          status: "stopped",
          config: { smbios1: `uuid=${randomUUID()}` },
          pending: {},
        };
        this.configure(vm, values);
        this.vms.set(vm.vmid, vm);
      });
    });
    this.routeVms();
  }

  /** A VM that someone else has made. */
  plant(vmid, config, more = {}) {
    this.vms.set(vmid, {
      vmid,
      node: "pve1",
      status: "stopped",
      config: { memory: "1024", ...config },
      pending: {},
      ...more,
    });
  }

  named(name) {
    return [...this.vms.values()].find(({ config }) => config.name === name);
  }

  needFree(vmid) {
    const holder = this.vms.get(Number(vmid));
    if (holder) fail(500, `unable to create VM ${vmid} - VM ${vmid} already exists on node '${holder.node}'`);
  }

  routeVms() {
    const onVm = (method, path, privilege, handler) =>
      this.onNode(`${method} qemu/:vmid${path}`, [privilege], ({ node, vmid, ...values }) => {
        const vm = this.vms.get(Number(vmid));
        if (vm?.node !== node) fail(500, `Configuration file 'nodes/${node}/qemu-server/${vmid}.conf' does not exist`);
        return handler(vm, values);
      });
    const slowly = (type, work) => (vm, values) => this.task(vm.node, type, vm.vmid, () => work(vm, values));
    onVm("GET", "/config", "VM.Audit", ({ config, pending }) => ({ ...config, ...pending, digest: "0" }));
    onVm("GET", "/pending", "VM.Audit", ({ config, pending }) =>
      Object.keys({ ...config, ...pending }).map((key) => ({ key, value: config[key], pending: pending[key] })),
    );
    onVm("GET", "/status/current", "VM.Audit", ({ vmid, status }) => ({ vmid, status }));
    onVm("PUT", "/config", "VM.Audit", (vm, values) => this.configure(vm, values));
    onVm(
      "POST",
      "/config",
      "VM.Audit",
      slowly("qmconfig", (vm, values) => this.configure(vm, values)),
    );
    onVm("PUT", "/cloudinit", "VM.Config.Cloudinit", () => null);
    onVm(
      "PUT",
      "/resize",
      "VM.Config.Disk",
      slowly("resize", ({ config }, { disk, size }) => {
        const { file, ...parts } = partsOf(config[disk]);
        if (parseInt(size) < parseInt(parts.size)) fail(500, "shrinking disks is not supported");
        config[disk] = textOf(file, { ...parts, size });
      }),
    );
    onVm(
      "POST",
      "/status/start",
      "VM.PowerMgmt",
      slowly("qmstart", (vm) => this.start(vm)),
    );
    onVm(
      "POST",
      "/status/stop",
      "VM.PowerMgmt",
      slowly("qmstop", (vm) => this.stop(vm)),
    );
    onVm(
      "POST",
      "/status/reboot",
      "VM.PowerMgmt",
      slowly("qmreboot", (vm) => this.stop(vm, "gently").then(() => this.start(vm))),
    );
    onVm(
      "POST",
      "/migrate",
      "VM.Migrate",
      slowly("qmigrate", (vm, { target }) => void (vm.node = target)),
    );
    onVm(
      "POST",
      "/clone",
      "VM.Clone",
      (vm, values) => (this.needFree(values.newid), slowly("qmclone", () => this.clone(vm, values))(vm, values)),
    );
    onVm(
      "DELETE",
      "",
      "VM.Allocate",
      slowly("qmdestroy", (vm) =>
        vm.status === "running" ? fail(500, `VM ${vm.vmid} is running - destroy failed`) : this.erase(vm),
      ),
    );
  }

  clone({ node, config: { template: _, ...config } }, { newid, name, description, pool, storage }) {
    const scsi0 = config.scsi0.replace(/^[^,]+/, `${storage}:vm-${newid}-disk-0`);
    this.plant(Number(newid), { ...config, name, description: `${description}\n`, scsi0 }, { node, pool });
  }

  configure(vm, { delete: dropped = "", ...values }) {
    for (const key of dropped.split(",")) delete vm.config[key];
    for (const [key, value] of Object.entries(values)) {
      this.need(`VM.Config.${PRIVILEGES.find(([pattern]) => pattern.test(key))[1]}`);
      (vm.status === "running" && WAITS_FOR_START.includes(key) ? vm.pending : vm.config)[key] = this.normalised(
        vm,
        key,
        value,
      );
    }
  }

  normalised({ vmid, node }, key, value) {
    if (NUMBERS.includes(key)) return Number(value);
    if (key === "description") return `${value}\n`;
    if (key === "cpu") return value.replace("cputype=", "");
    if (/^net\d/.test(key)) {
      this.need("SDN.Use");
      const { model, macaddr, ...parts } = partsOf(value);
      return textOf(`${model}=${macaddr}`, parts);
    }
    if (!/^(scsi|virtio|ide)\d/.test(key)) return value;
    const { file, "import-from": source, ...parts } = partsOf(value);
    const [store, size] = file.split(":");
    if (!/^(\d+|cloudinit)$/.test(size)) return textOf(file, parts);
    this.need("Datastore.AllocateSpace");
    this.needContent(store, "images");
    if (size === "cloudinit") return textOf(`${store}:vm-${vmid}-cloudinit`, parts);
    if (source && !this.files.has(`${node} ${source}`)) fail(500, `volume '${source}' does not exist`);
    const index = key === "scsi0" ? 0 : Number(/\d+/.exec(key)[0]) + 1;
    return textOf(`${store}:vm-${vmid}-disk-${index}`, { ...parts, size: `${source ? IMAGE_GIB : size}G` });
  }

  async start(vm) {
    Object.assign(vm, { config: { ...vm.config, ...vm.pending }, pending: {} });
    await this.power.start(vm);
    vm.status = "running";
  }

  async stop(vm, gently = undefined) {
    await this.power.stop(vm, gently);
    vm.status = "stopped";
  }

  async erase(vm) {
    await this.power.erase(vm);
    this.vms.delete(vm.vmid);
  }
}
