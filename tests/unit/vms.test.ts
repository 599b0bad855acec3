import fc from "fast-check";
import { vmSettings } from "../../components/machines/proxmox/render";
import { masked } from "../../core/config";
import { accessPaths } from "../../core/plan/proxmox-privileges";
import { GIB, ownerTagText } from "../../core/plan/proxmox-facts";
import { withoutOldHostKeys } from "../../core/plan/vm-ownership";
import { planVms } from "../../core/plan/vms";
import { ProxmoxDouble } from "../support/proxmox/double";
import { CLUSTER_ID, SEEDED, clusterOf, problemsOf, recordFor } from "../support/stacks";

const NODES = ["a", "b", "c"];
const PRIVILEGES = Object.values(new ProxmoxDouble().access.roles).flatMap((role) => [...role]);
const PROXMOX = {
  "slipway:network": { subnet: "10.0.0.0/24" },
  "slipway:machines": {
    provider: "proxmox",
    endpoint: "https://pve:8006",
    apiToken: "u@pve!t=s3cret",
    image: { url: "https://example.com/a.img", sha256: "a".repeat(64) },
  },
};
const stackOf = (...layers) => clusterOf(PROXMOX, ...layers);
const machines = (settings) => ({ "slipway:machines": settings });
const workers = (vm) => ({ "slipway:hosts": { w: { vm } } });

function planOf(cluster, { guests = [], record = undefined, shared = 0, offline = [] } = {}) {
  const stores = [
    { storage: "local", content: "import", active: 1, shared },
    { storage: "local-lvm", content: "images", active: 1, avail: 10_000 * GIB },
  ];
  const online = { status: "online", stores, bridges: [{ iface: "vmbr0", type: "bridge" }] };
  const proxmox = cluster.machines;
  const facts = {
    guests,
    nodes: NODES.map((node) => ({ node, ...(offline.includes(node) ? { status: "offline" } : online) })),
    freeIds: new Set(cluster.hosts.map(({ vm }) => vm?.vmId).filter((id) => !guests.some(({ vmid }) => vmid === id))),
    privileges: new Map(accessPaths(cluster, proxmox, NODES, guests).map((path) => [path, PRIVILEGES])),
    takenAddresses: new Set(),
    pools: [],
    sparseStores: [],
    mappings: new Map(),
  };
  return planVms({ cluster, proxmox, clusterId: CLUSTER_ID, record, facts, nonce: "fresh" });
}

function guestOf({ host: { name, vm }, vmId, node, shape }, instanceId = "first") {
  const values = {
    description: `Some notes\n${ownerTagText({ clusterId: CLUSTER_ID, host: name, vmId, instanceId })}\n`,
    ...{ cores: `${vm.cores}`, cpu: `${vm.cpuType},flags=+aes`, memory: `${shape.memoryMiB}` },
    net0: `virtio=${vm.macAddress},bridge=vmbr0`,
    scsi0: `local-lvm:vm-${vmId}-disk-0,discard=on,size=${vm.diskGiB * 1024}M`,
    scsi1: "local-lvm:vm-9999-pvc-1,size=1T",
  };
  return { vmid: vmId, type: "qemu", node, name, status: "running", config: { values, pending: [] } };
}

function built(cluster = stackOf()) {
  const { vms } = planOf(cluster);
  const record = recordFor(cluster);
  for (const { host, vmId, node } of vms) record.nodes[host.name].vm = { vmId, node, birth: "first" };
  return { guests: vms.map((vm) => guestOf(vm)), record };
}

describe("the keys", () => {
  test("as people type them give the same cluster", () => {
    const typed = {
      provider: " Proxmox",
      endpoint: "https://PVE:8006/#v1:0:=qemu%2F100",
      apiToken: "PVEAPIToken=u@pve!t=s3cret ",
      tags: ["B", "a", "b"],
      vm: { cores: "2", memoryGiB: "2.5", disks: "10" },
    };
    const clean = { tags: ["a", "b"], vm: { cores: 2, memoryGiB: 2.5, disks: [{ sizeGiB: 10 }] } };
    expect(stackOf(machines(typed))).toEqual(stackOf(machines(clean)));
    expect(
      stackOf(workers({ bios: "UEFI", machine: "Q35 ", vlanId: "None", networks: "vmbr1", guestAgent: "yes" })),
    ).toEqual(stackOf(workers({ bios: "ovmf", machine: "q35", networks: [{ bridge: "vmbr1" }], guestAgent: true })));
    expect(stackOf(machines({ endpoint: "https://pve:8006/api2/json" }))).toEqual(stackOf());
  });

  test.each([
    [machines({ provider: "" }), "provider: it is existing, but Proxmox's keys are set"],
    [machines({ image: "" }), "image: is missing"],
    [machines({ template: 9000 }), "template: it is set, and so is image"],
    [machines({ image: { url: "https://example.com/a.qcow2.xz" } }), "Use an uncompressed"],
    [machines({ image: { sha256: "b".repeat(128) } }), "A sum of this length belongs under sha512"],
    [machines({ image: { sha512: "b".repeat(128) } }), "image.sha256: it is set, and so is sha512"],
    [machines({ image: { sha256: "" } }), "image.sha512: is missing"],
    [machines({ sshKeys: "id_ed25519.pub" }), "Use a public key"],
    [workers({ pciDevices: "0000:01:00.0" }), "Use the name of a PCI resource mapping"],
    [workers({ vlanId: 0 }), "from 1 to 4094, or none"],
    [workers({ networks: { bridge: "b", address: "10.1.0.5" } }), "with its prefix length"],
    [workers({ networks: { bridge: "b", address: "10.0.0.90/25" } }), "10.0.0.90/25 overlaps network.subnet"],
    [workers({ networks: { bridge: "b", address: "10.1.0.254/24" } }), "10.1.0.255/24 is no host address"],
    [
      workers({ networks: [1, 2].map((last) => ({ bridge: "b", address: `10.1.0.${last}/24` })) }),
      "w-1 has 10.1.0.2/24 too",
    ],
    [machines({ apiToken: "s3cret" }), "apiToken: its value is not valid"],
    [machines({ vm: { disks: [[1], "big"] } }), 'disks[1].sizeGiB: "big" is not valid'],
    [machines({ vm: { disks: { datastore: "a" } } }), "sizeGiB: leaving it out is not valid"],
    [machines({ vm: { disks: Array(17).fill(1) } }), "at most 16 disks"],
    [{ "slipway:hosts": { m: { vm: { macAddress: "02-00-00-00-00-0a" } } } }, "m-1 has 02:00:00:00:00:0A too"],
    [{ "slipway:hosts": { m: { vm: { vmId: 200 } }, w: { vm: { vmId: 202 } } } }, "w-1.vm.vmId: m-3 has 202 too"],
    [{ "slipway:hosts": { w: { existing: true, vm: { cores: 1 } } } }, "the host exists already"],
  ])("%j is refused", (layer, message) => {
    const problems = problemsOf(() => stackOf(layer)).join("\n");
    expect(problems).toContain(message);
    expect(problems).not.toContain("s3cret");
  });

  test("the token is masked, and an existing host may be outside the subnet", () => {
    const cluster = stackOf({ "slipway:hosts": { w: { existing: "yes", address: "10.9.0.1" } } });
    expect(JSON.stringify(masked(cluster))).not.toContain("s3cret");
    expect(cluster.hosts.map(({ vm }) => vm?.vmId)).toEqual([100000011, 100000012, 100000013, undefined, undefined]);
  });
});

describe("the plan", () => {
  test("spreads control planes, and moves no VM as hosts come and go", () => {
    const layout = fc.uniqueArray(fc.integer({ min: 30, max: 60 }), { minLength: 1, maxLength: 12 });
    const stackWith = (numbers) => {
      const entry = (number) => ({ address: `10.0.0.${number}`, roles: number % 3 ? "worker" : "control-plane" });
      return stackOf({ "slipway:hosts": Object.fromEntries(numbers.map((number) => [`h${number}`, entry(number)])) });
    };
    const property = fc.property(layout, layout, (first, second) => {
      const before = planOf(stackWith(first)).vms;
      const counts = NODES.map(
        (node) => before.filter((vm) => vm.node === node && vm.host.roles.includes("etcd")).length,
      );
      expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
      for (const vm of planOf(stackWith(second), built(stackWith(first))).vms) {
        const was = before.find(({ host }) => host.name === vm.host.name);
        expect(vm).toMatchObject(
          was ? { vmId: was.vmId, node: was.node, instanceId: "first", changes: [] } : { instanceId: "fresh" },
        );
      }
    });
    fc.assert(property, { ...SEEDED, numRuns: 40 });
  });

  test("downloads once for each node, or once to a shared store, and not for VMs that exist", () => {
    const volume = `local:import/slipway-${CLUSTER_ID}-aaaaaaaaaaaa.qcow2`;
    expect(planOf(stackOf()).images.downloads).toEqual(NODES.map((node) => ({ node, volume })));
    expect(planOf(stackOf(), { shared: 1 }).images).toEqual({
      volumes: new Map(NODES.map((node) => [node, volume])),
      downloads: [{ node: "a", volume }],
      stale: [],
    });
    expect(planOf(stackOf(), built()).images.downloads).toEqual([]);
  });

  test("changes the CPU's type and keeps its flags", () => {
    expect(planOf(stackOf(machines({ vm: { cpuType: "host" } })), built()).vms[0].changes).toEqual([
      { what: "cpu from x86-64-v2-AES to host", key: "cpu", value: "host,flags=+aes" },
    ]);
  });

  test("takes a clone of one of its VMs for a stranger's", () => {
    const { guests, record } = built();
    guests[3].config = guests[4].config;
    expect(problemsOf(() => planOf(stackOf(), { guests, record }))).toEqual([
      expect.stringContaining(`put slipway/${CLUSTER_ID}/w-1/100000021/first back in its notes`),
    ]);
  });

  test.each([
    [{ w: { existing: true } }, "Slipway made this VM and would now delete it"],
    [
      { w: { skip: 2 }, x: { address: "10.0.0.22", roles: "worker", vm: { vmId: 300 } } },
      "the VM of w-2 still has its address",
    ],
    [{ w: { vm: { disks: [{ sizeGiB: 1, datastore: "local" }] } } }, "local does not take images content"],
    [{ w: { vm: { bridge: "vmbr1" } } }, "hosts.w-1.vm.bridge: it is vmbr1, but the VM of w-1 has vmbr0"],
    [{ w: { vm: { networks: "vmbr1" } } }, "the VM of w-1 has none. Put the old value back, or add it as net1"],
    [{ w: { vm: { pciDevices: "gpu" } } }, "pciDevices: it is gpu, but the VM of w-1 has none"],
    [{ w: { vm: { machine: "q35" } } }, "machine: it is q35, but the VM of w-1 has i440fx"],
  ])("refuses %j on VMs that exist", (hosts, message) => {
    expect(problemsOf(() => planOf(stackOf({ "slipway:hosts": hosts }), built()))[0]).toContain(message);
  });

  test("does not make a VM again because its node is offline", () => {
    const { guests, record } = built();
    const seen = guests.map((guest) =>
      guest.node === "a" ? { ...guest, status: "unknown", config: undefined } : guest,
    );
    const { vms } = planOf(stackOf(), { guests: seen, record, offline: ["a"] });
    expect(vms.map(({ instanceId }) => instanceId)).toEqual(Array(5).fill("first"));
  });

  test("forgets the host key of a VM that was made again, and of no other", () => {
    const { guests, record } = built();
    guests[3] = guestOf(planOf(stackOf()).vms[3], "second");
    const plan = planOf(stackOf(), { guests: guests.slice(0, 4), record });
    expect(Object.keys(withoutOldHostKeys(record, (host) => plan.places.get(host)?.birth).nodes)).toEqual([
      "m-1",
      "m-2",
      "m-3",
    ]);
  });

  test("gives a VM that boots from the network a blank disk, and no cloud-init", () => {
    const given = stackOf();
    const cluster = {
      ...given,
      hosts: given.hosts.map((host) => ({ ...host, vm: { ...host.vm, networkBoot: true } })),
    };
    const { vms, images } = planOf(cluster);
    expect(images.downloads).toEqual([]);
    const settings = vmSettings(cluster, cluster.machines, vms[0]);
    expect(settings).toMatchObject({ boot: "order=scsi0;net0", net0: "virtio=02:53:0A:00:00:0B,bridge=vmbr0" });
    expect([settings.ide2, settings.ciuser, settings.agent]).toEqual([undefined, undefined, undefined]);
  });

  test("changes nothing of a VM that has no agent and no I/O thread, until the stack file asks for the agent", () => {
    expect(planOf(stackOf(), built()).vms.flatMap(({ changes }) => changes)).toEqual([]);
    const { vms, warnings } = planOf(stackOf(machines({ vm: { guestAgent: true } })), built());
    expect(vms[0].changes).toEqual([{ what: "agent from 0 to 1", key: "agent", value: "1" }]);
    expect(warnings.at(-1).what).toBe("its change of agent waits for a reboot");
  });
});
