/** The double's VMs: how they are made, cloned, moved, started and removed. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ProxmoxDouble } from "./double";
import { fail } from "./server";
import { configure, isDrive, partsOf, textOf } from "./settings";

export { partsOf };

const drivesOf = ({ config }) => Object.entries(config).filter(([key, text]) => isDrive(key) && text.includes(":"));
const storeOf = (drive) => drive.split(":")[0];
const isIso = (drive) => drive.includes(":iso/");
const onStore = (drive, store) => drive.replace(/^[^:]+/, store);

export class ProxmoxWithVms extends ProxmoxDouble {
  /** By ID. One with `ha` is managed by the HA manager, and one with `unlisted` is left out of that many lists. */
  vms = new Map();

  /** @param power Does what a VM's `start`, `stop` and `erase` mean. */
  constructor(readonly power) {
    super();
    this.route("GET cluster/resources", () =>
      [...this.vms.values()]
        .filter((vm) => this.access.may(`/vms/${vm.vmid}`, "VM.Audit") && !(vm.unlisted && vm.unlisted--))
        .map(({ vmid, node, status, config, pool }) => ({
          ...{ id: `qemu/${vmid}`, type: "qemu", vmid, node, pool },
          ...(this.nodes[node]?.status === "online"
            ? { status, name: config.name, template: config.template ?? 0, maxmem: Number(config.memory) * 2 ** 20 }
            : { status: "unknown" }),
        })),
    );
    this.route("GET cluster/nextid", ({ vmid }) =>
      this.vms.has(Number(vmid))
        ? fail(400, "Parameter verification failed.", { vmid: `VM ${vmid} already exists` })
        : vmid,
    );
    this.route("GET pools", () =>
      this.pools.filter((poolid) => this.access.may(`/pool/${poolid}`, "Pool.Audit")).map((poolid) => ({ poolid })),
    );
    this.onNode("POST qemu", ({ node, vmid, pool, ...values }) => {
      this.needFree(vmid, pool);
      return this.task(node, "qmcreate", vmid, () => {
        const config = { smbios1: `uuid=${randomUUID()}` };
        const vm = { vmid: Number(vmid), node, pool, status: "stopped", config, pending: {} };
        configure(this, vm, values);
        this.vms.set(vm.vmid, vm);
      });
    });
    this.routeVms();
  }

  poolOf(path) {
    return this.vms.get(Number(/^\/vms\/(\d+)$/.exec(path)?.[1]))?.pool;
  }

  /** A VM that someone else has made. The token sees it unless it is given another `pool`. */
  plant(vmid, config, more = {}) {
    const vm = {
      vmid,
      node: "pve1",
      pool: "k8s",
      status: "stopped",
      config: { memory: "1024", ...config },
      pending: {},
    };
    this.vms.set(vmid, { ...vm, ...more });
  }

  named(name) {
    return [...this.vms.values()].find(({ config }) => config.name === name);
  }

  needFree(vmid, pool) {
    this.access.needOnVm({ vmid, pool }, "VM.Allocate");
    const holder = this.vms.get(Number(vmid));
    if (holder) fail(500, `unable to create VM ${vmid} - VM ${vmid} already exists on node '${holder.node}'`);
  }

  deleteVolume(node, volume) {
    for (const vm of this.vms.values()) {
      const [key] = drivesOf(vm).find(([, drive]) => !isIso(drive) && partsOf(drive).file === volume) ?? [];
      if (key !== undefined) return delete vm.config[key];
    }
    return super.deleteVolume(node, volume);
  }

  routeVms() {
    const onVm = (route, privileges, handler) =>
      this.onNode(route.replace(" ", " qemu/:vmid"), ({ node, vmid, ...values }) => {
        this.access.need(`/vms/${vmid}`, ...privileges.split(" "));
        const vm = this.vms.get(Number(vmid));
        if (vm?.node !== node) fail(500, `Configuration file 'nodes/${node}/qemu-server/${vmid}.conf' does not exist`);
        return handler(vm, values);
      });
    const asTask = (route, privileges, type, work) =>
      onVm(route, privileges, (vm, values) => this.task(vm.node, type, vm.vmid, () => work(vm, values)));
    const anyConfig = "VM.Config.Disk VM.Config.CPU VM.Config.Memory VM.Config.Options";
    onVm("GET /pending", "VM.Audit", ({ config, pending }) =>
      Object.keys({ ...config, ...pending }).map((key) => ({ key, value: config[key], pending: pending[key] })),
    );
    onVm("GET /status/current", "VM.Audit", ({ vmid, status }) => ({ vmid, status }));
    onVm("PUT /config", anyConfig, (vm, values) => configure(this, vm, values));
    asTask("POST /config", anyConfig, "qmconfig", (vm, values) => configure(this, vm, values));
    asTask("PUT /resize", "VM.Config.Disk", "resize", ({ config }, { disk, size }) => {
      const { file, ...parts } = partsOf(config[disk]);
      this.access.need(`/storage/${storeOf(file)}`, "Datastore.AllocateSpace");
      if (parseInt(size) < parseInt(parts.size)) fail(500, "shrinking disks is not supported");
      config[disk] = textOf(file, { ...parts, size });
    });
    asTask("POST /move_disk", "VM.Config.Disk", "qmmove", ({ node, config }, { disk, storage }) => {
      this.needDisksOn(node, storage);
      if (storeOf(config[disk]) === storage) fail(500, "you can't move to the same storage with same format");
      config[disk] = onStore(config[disk], storage);
    });
    asTask("POST /status/start", "VM.PowerMgmt", "qmstart", (vm) => this.start(vm));
    asTask("POST /status/stop", "VM.PowerMgmt", "qmstop", (vm) =>
      vm.ha ? void sleep(1500).then(() => this.stop(vm)) : this.stop(vm),
    );
    asTask("POST /status/reboot", "VM.PowerMgmt", "qmreboot", (vm) =>
      this.stop(vm, "gently").then(() => this.start(vm)),
    );
    asTask("POST /migrate", "VM.Migrate", "qmigrate", (vm, values) => this.migrate(vm, values));
    asTask("POST /clone", "VM.Clone", "qmclone", (vm, values) => this.clone(vm, values));
    asTask("DELETE ", "VM.Allocate", "qmdestroy", (vm) => {
      if (vm.config.protection) fail(500, `can't remove VM ${vm.vmid} - protection mode enabled`);
      return vm.status === "running" ? fail(500, `VM ${vm.vmid} is running - destroy failed`) : this.erase(vm);
    });
  }

  needDisksOn(node, store) {
    this.access.need(`/storage/${store}`, "Datastore.AllocateSpace");
    this.needContent(node, store, "images");
  }

  /** All but the disks, the name and the notes is copied as it is. */
  clone(template, { newid, name, description, pool, storage, target = template.node }) {
    this.needFree(newid, pool);
    const { template: _, ...config } = template.config;
    for (const [, card] of Object.entries(config).filter(([key]) => /^net\d/.test(key)))
      this.access.needBridge(partsOf(card));
    for (const [key, drive] of drivesOf(template).filter(([, each]) => !isIso(each))) {
      const store = storage ?? storeOf(drive);
      this.needDisksOn(template.node, store);
      if (target !== template.node && !this.stores[store].shared)
        fail(500, `can't clone to non-shared storage '${store}'`);
      config[key] = onStore(drive, store).replace(/:(base|vm)-\d+/, `:vm-${newid}`);
    }
    this.plant(Number(newid), { ...config, name, description: `${description}\n` }, { node: target, pool });
  }

  migrate(vm, { target, targetstorage }) {
    const local = drivesOf(vm).filter(([, drive]) => !this.stores[storeOf(drive)].shared);
    if (local.some(([, drive]) => isIso(drive))) fail(500, "can't migrate local disk: local cdrom image");
    for (const [key, drive] of local) {
      this.needDisksOn(target, targetstorage ?? storeOf(drive));
      vm.config[key] = onStore(drive, targetstorage ?? storeOf(drive));
    }
    vm.node = target;
  }

  async start(vm) {
    Object.assign(vm, { config: { ...vm.config, ...vm.pending }, pending: {} });
    for (const [, device] of Object.entries(vm.config).filter(([key]) => key.startsWith("hostpci"))) {
      const { mapping, pcie } = partsOf(device);
      if (!this.mappings[mapping].includes(vm.node)) fail(500, `PCI device mapping not found for '${mapping}'`);
      if (pcie && !vm.config.machine?.includes("q35")) fail(500, "q35 machine model is not enabled");
    }
    const [, cd] = drivesOf(vm).find(([, drive]) => isIso(drive)) ?? [];
    if (cd) vm.iso = this.paths.get(this.keyOf(vm.node, partsOf(cd).file));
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

  /** Its VMs lose their power. They start again with it if they have `onboot`. */
  async setOnline(node, isOnline) {
    this.nodes[node].status = isOnline ? "online" : "offline";
    const own = [...this.vms.values()].filter((vm) => vm.node === node && !vm.config.template);
    await Promise.all(
      own.map((vm) => (isOnline ? vm.config.onboot && this.start(vm) : vm.status === "running" && this.stop(vm))),
    );
  }
}
