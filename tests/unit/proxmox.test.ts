/** Slipway's requests against the double, with the token that the manual's commands make. The VMs boot nothing. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { removeVm } from "../../components/machines/proxmox/actions";
import { removeFiles } from "../../components/machines/proxmox/images";
import { ProxmoxApi } from "../../core/inspect/proxmox-api";
import { ROOT } from "../support/needs";
import { STACK } from "../support/proxmox";
import { GIB } from "../support/proxmox/double";
import { Stage } from "../support/proxmox/stage";
import { CLUSTER_ID } from "../support/stacks";

const machines = (settings) => ({ "slipway:machines": settings });
const hosts = (entries) => ({ "slipway:hosts": entries });
const ONE = hosts({ m: { address: "10.7.0.11", roles: ["control-plane", "worker"] } });
const vmOfOne = (vm) => hosts({ m: { vm } });
const warningsOf = ({ warnings }) => warnings.map(({ where, what }) => `${where}: ${what}`);

let stage, pve;
beforeEach(async () => ({ pve } = stage = await new Stage().open()));
afterEach(() => stage.close());
jest.setTimeout(60_000);

test("the example is made with its tags on one server with 32 GiB and a 512 GB disk, with no warning", async () => {
  const { config } = parse(readFileSync(join(ROOT, "examples/proxmox.yaml"), "utf8"));
  pve.nodes = { pve1: { status: "online", maxcpu: 4, maxmem: 31 * GIB } };
  pve.stores["local-lvm"].avail = 337 * GIB;
  pve.web.set(config["slipway:machines"].image.url, "a disk");
  const image = { sha512: createHash("sha512").update("a disk").digest("hex") };
  expect(warningsOf(await stage.up(config, machines({ image })))).toEqual([]);
  expect(pve.vms.size).toBe(6);
  for (const vm of pve.vms.values()) {
    expect(vm).toMatchObject({ pool: "k8s", status: "running" });
    expect(vm.config).toMatchObject({ tags: "kubernetes", searchdomain: "k8s.internal", agent: "1", ciupgrade: 0 });
    expect(vm.config.scsi0).toMatch(/^local-lvm:.*,discard=on,iothread=1,size=[46]0G$/);
  }
  expect((await stage.plan(config, machines({ image }))).plan.vms.flatMap(({ changes }) => changes)).toEqual([]);
});

describe("a stranger's disk", () => {
  const DISK = "local-lvm:vm-100-disk-0";
  const attempts = async () => {
    await stage.up(STACK, ONE);
    pve.plant(100, { name: "mail", scsi0: `${DISK},size=8G` }, { pool: undefined });
    const api = new ProxmoxApi(stage.access);
    const outcome = (pending) =>
      pending.then(
        () => "done",
        ({ message }) => /Permission check failed/.exec(message)?.[0],
      );
    return [
      await outcome(api.perform("POST", "nodes/pve1/qemu/107000011/config", { scsi5: DISK })),
      await outcome(api.perform("DELETE", `nodes/pve1/storage/local-lvm/content/${encodeURIComponent(DISK)}`)),
    ];
  };

  test("can be neither attached nor deleted with the manual's token", async () => {
    expect(await attempts()).toEqual(Array(2).fill("Permission check failed"));
    expect(pve.vms.get(100).config.scsi0).toContain(DISK);
  });

  test("is open to a token with Datastore.Allocate on its storage, and the plan warns of that", async () => {
    pve.access.roles.Slipway.add("Datastore.Allocate");
    expect(await attempts()).toEqual(["done", "done"]);
    expect(warningsOf((await stage.plan(STACK, ONE)).plan)).toEqual([
      expect.stringContaining("can read and delete every guest's disks and backups on local-lvm"),
    ]);
  });
});

test("a group has its own storage, bridge, tags, second card and device, on the nodes that have them", async () => {
  pve.stores.nvme = { type: "zfspool", content: "images", avail: 500 * GIB };
  pve.bridges.push("vmbr1");
  pve.mappings.gpu = ["pve2", "pve3"];
  const networks = [{ bridge: "vmbr1", vlanId: 20, mtu: 9000, address: "10.20.0.31/24" }, "vmbr0"];
  const vm = { datastore: "nvme", bridge: "vmbr1", vlanId: "none", tags: "GPU", pciDevices: "gpu", networks };
  const layers = [
    ...[STACK, ONE, hosts({ g: { address: "10.7.0.31", count: 2, roles: "worker", vm } })],
    machines({ vlanId: 7, tags: "k8s", sshKeys: ["ssh-ed25519 AAAAone a: #b", "sk-ssh-ed25519@openssh.com AAAAtwo"] }),
  ];
  await expect(stage.up(...layers)).rejects.toThrow(/the token lacks Mapping.Use on \/mapping\/pci\/gpu/);
  pve.grant("/storage/nvme", "/sdn/zones/localnetwork/vmbr1", "/mapping/pci/gpu");
  await stage.up(...layers);
  expect(["g-1", "g-2"].map((name) => pve.named(name).node)).toEqual(["pve2", "pve3"]);
  expect(pve.named("m").config).toMatchObject({ tags: "k8s", net0: expect.stringContaining("bridge=vmbr0,tag=7") });
  const { config } = pve.named("g-2");
  expect(config).toMatchObject({
    ...{ tags: "gpu;k8s", machine: "q35", bios: "ovmf", hostpci0: "mapping=gpu,pcie=1", ipconfig1: "ip=10.20.0.32/24" },
    net0: "virtio=02:53:0A:07:00:20,bridge=vmbr1",
    net1: "virtio=02:54:0A:07:00:20,bridge=vmbr1,mtu=9000,tag=20",
    net2: "virtio=02:55:0A:07:00:20,bridge=vmbr0",
    efidisk0: expect.stringMatching(/^nvme:.*efitype=4m,pre-enrolled-keys=0/),
    scsi1: "nvme:vm-107000032-cloudinit,media=cdrom",
  });
  expect([config.ide2, config.ipconfig2]).toEqual([undefined, undefined]);
  expect(decodeURIComponent(config.sshkeys).split("\n").slice(1)).toEqual([
    "ssh-ed25519 AAAAone",
    "sk-ssh-ed25519@openssh.com AAAAtwo",
  ]);
  expect((await stage.up(...layers)).vms.flatMap(({ changes }) => changes)).toEqual([]);
});

test("a site with its own packages gets the guest agent only if it asks", async () => {
  const bundled = { "slipway:downloads": { bundle: "somewhere" } };
  await stage.up(
    STACK,
    ONE,
    bundled,
    hosts({ w: { address: "10.7.0.21", roles: "worker", vm: { guestAgent: true } } }),
  );
  expect(["m", "w"].map((name) => pve.named(name).config.agent)).toEqual([undefined, "1"]);
});

describe("a template", () => {
  const FROM_TEMPLATE = [STACK, ONE, machines({ image: "", template: "debian" }), vmOfOne({ node: "pve2" })];
  const plant = (store, more = {}) =>
    pve.plant(9000, {
      ...{ name: "debian", template: 1, net0: "virtio=BC:24:11:00:00:01,bridge=vmbr0", ...more },
      ...{ scsi0: `${store}:base-9000-disk-0,size=3G`, ide2: `${store}:vm-9000-cloudinit,media=cdrom` },
    });
  beforeEach(() => (pve.stores.nfs = { type: "nfs", content: "images", shared: 1, avail: 900 * GIB }));

  test.each([
    ["on local storage", "local-lvm", undefined, []],
    ["on shared storage", "nfs", undefined, []],
    ["on shared storage, and a node that lacks the VM's", "nfs", ["pve2"], ["/storage/nfs"]],
  ])("%s is cloned to local storage on another node", async (_, store, nodes, grants) => {
    plant(store, { protection: 1, ide0: "local:iso/installer.iso,media=cdrom" });
    pve.stores["local-lvm"].nodes = nodes;
    pve.grant(...grants);
    await stage.up(...FROM_TEMPLATE);
    expect(pve.named("m")).toMatchObject({ node: "pve2", status: "running" });
    expect(pve.named("m").config).toMatchObject({
      scsi0: "local-lvm:vm-107000011-disk-0,discard=on,iothread=1,size=60G",
      ide2: "local-lvm:vm-107000011-cloudinit,media=cdrom",
    });
    await removeVm(stage.orderOf("m"));
    expect([...pve.vms.keys()]).toEqual([9000]);
  });

  test("with q35 gets its cloud-init drive on a free SCSI slot", async () => {
    plant("local-lvm", { machine: "pc-q35-9.0", scsi1: "local-lvm:base-9000-disk-1,size=1G" });
    await stage.up(...FROM_TEMPLATE);
    expect(pve.named("m").config).toMatchObject({ machine: "pc-q35-9.0", scsi2: expect.stringContaining("cloudinit") });
    expect(pve.named("m").config).not.toHaveProperty("ide2");
  });

  test("is refused with all that would stop its clone in mid-run", async () => {
    plant("nfs", {
      net0: "virtio=BC:24:11:00:00:01,bridge=vmbr9,tag=4",
      cicustom: "user=local:snippets/u.yaml,vendor=x",
    });
    pve.stores["local-lvm"].nodes = ["pve2"];
    pve.access.roles.Slipway.delete("VM.Migrate");
    const { problems } = await stage.plan(...FROM_TEMPLATE).catch((refusal) => refusal);
    expect(problems.map(({ what }) => what)).toEqual([
      "debian has cicustom user=local:snippets/u.yaml, which would replace each VM's account, key and name",
      "the token lacks VM.Migrate on /pool/k8s",
      "the token lacks Datastore.AllocateSpace, Datastore.Audit on /storage/nfs",
      "the token lacks SDN.Use on /sdn/zones/localnetwork/vmbr9/4",
    ]);
  });

  test("leaves no clone behind if its migration fails", async () => {
    plant("local-lvm");
    pve.failing.set("qmigrate", "migration aborted");
    await expect(stage.up(...FROM_TEMPLATE)).rejects.toThrow("migration aborted");
    expect([...pve.vms.keys()]).toEqual([9000]);
  });
});

test.each([
  [{ type: "lvmthin" }, 30, "warns", "has 30 GiB free, and the disks need 60 when full"],
  [{ type: "zfspool", sparse: 1 }, 30, "warns", "when full"],
  [{ type: "zfspool" }, 30, "refuses", "has 30 GiB free, and the disks need 60. Free"],
  [{ type: "lvm" }, 30, "refuses", "the disks need 60. Free"],
  [{ type: "lvmthin" }, 5, "refuses", "some 8 of them at once"],
])("on %j with %i GiB free the plan %s", async (store, free, outcome, message) => {
  Object.assign(pve.stores["local-lvm"], store, { avail: free * GIB });
  const seen = await stage.plan(STACK, ONE).then(
    ({ plan }) => ["warns", warningsOf(plan).join()],
    (refusal) => ["refuses", refusal.message],
  );
  expect(seen).toEqual([outcome, expect.stringContaining(message)]);
});

describe("a node that is offline", () => {
  const THREE = hosts({ m: { address: "10.7.0.11", count: 3, roles: "control-plane" } });
  const REPLACED = hosts({ m: { count: 4, skip: 1 } });
  beforeEach(async () => {
    await stage.up(STACK, THREE);
    await pve.setOnline("pve1", false);
  });

  test("keeps the VM of a removed host until it is back, and its name and address are not given out", async () => {
    for (let run = 0; run < 2; run++) {
      const plan = await stage.up(STACK, THREE, REPLACED);
      expect(warningsOf(plan)).toEqual([expect.stringContaining("m-1: its VM 107000011 cannot be deleted while pve1")]);
    }
    await expect(stage.plan(STACK, THREE)).rejects.toThrow("the VM of the removed host m-1 still has its name");
    await expect(removeVm(stage.orderOf("m-1"))).rejects.toThrow("its VM 107000011 is on pve1, which is offline");
    await pve.setOnline("pve1", true);
    expect((await stage.up(STACK, THREE, REPLACED)).offlineVms).toBeUndefined();
  });

  test("keeps its copy of an old image until it is back, and a destroy passes over it", async () => {
    const other = machines({ image: { sha256: "b".repeat(64) } });
    const holders = () => [...pve.files].map((file) => file.split(" ")[0]);
    await removeFiles({ access: stage.access, clusterId: CLUSTER_ID });
    expect(holders()).toEqual(["pve1"]);
    await stage.up(STACK, THREE, other);
    await pve.setOnline("pve1", true);
    pve.files.add("pve2 slipway:import/slipway-another-aaaaaaaaaaaa.qcow2");
    await stage.up(STACK, THREE, other);
    expect(holders()).toEqual(["pve2"]);
  });
});

test.each([
  ["under HA", { ha: true }],
  ["that the cluster's list does not have yet", { unlisted: 2 }],
])("a VM %s is removed", async (_, state) => {
  await stage.up(STACK, ONE);
  Object.assign(pve.named("m"), state);
  await removeVm(stage.orderOf("m"));
  expect(pve.vms.size).toBe(0);
});

test("a task outlasts connections that are dropped", async () => {
  pve.dropping = 2;
  await stage.up(STACK, ONE);
  expect([pve.dropping < 0, pve.named("m").status]).toEqual([true, "running"]);
});

test("a certificate that is not from the given CA is refused", async () => {
  const other = await new Stage().open();
  other.close();
  stage.access.ca = other.access.ca;
  await expect(stage.plan(STACK, ONE)).rejects.toThrow(/is not trusted .*Give its CA as slipway:machines.ca/);
});
