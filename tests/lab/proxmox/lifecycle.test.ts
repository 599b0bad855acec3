import { readFileSync, rmSync } from "node:fs";
import { eventually, report } from "../../support/bench";
import { expectWhole } from "../../support/layouts";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";
import { STACK, openProxmox } from "../../support/proxmox";
import { TOKEN_SECRET } from "../../support/proxmox/server";
import { expectNoSecrets, textUnder } from "../../support/secrets";

const MEMBERS = ["m-2", "m-3", "m-4"];
const [METAL, WORKER, WORKER_ID] = ["10.7.0.31", "10.7.0.21", 107000021];

needing("root")("a cluster on Proxmox VMs", () => {
  let bench, pve, stranger;
  const sizeOfControlPlanes = (vm) => bench.configure({ "slipway:hosts": { m: { vm } } });
  const boots = () => Promise.all([12, 13, 14].map((last) => bench.pidOf(`10.7.0.${last}`)));
  const dropHost = (name) =>
    bench.configure(({ "slipway:hosts": { [name]: _, ...hosts }, ...rest }) => ({ ...rest, "slipway:hosts": hosts }));

  beforeAll(async () => {
    let ca;
    ({ bench, pve, ca } = await openProxmox());
    delete bench.env.NODE_EXTRA_CA_CERTS;
    pve.plant(100, { name: "m-1", description: "Someone else's, with a name like one of ours" });
    stranger = structuredClone(pve.vms.get(100));
    await bench.makeHosts({ metal: METAL });
    const { "slipway:ssh": ssh, ...mirror } = bench.accessTo(METAL);
    await bench.stack("vms", STACK, mirror, {
      "slipway:machines": { tags: ["K8s", "test"], vlanId: 7, ca },
      "slipway:hosts": {
        m: { address: "10.7.0.11", count: 3, roles: "control-plane" },
        metal: { address: METAL, roles: "worker", existing: true, ssh },
      },
    });
  });
  afterAll(() => bench.close());

  test("up goes from an empty server to a cluster, and the next preview is empty", async () => {
    const began = Date.now();
    await succeed(bench.up());
    report(`three VMs and one existing host in ${Math.round((Date.now() - began) / 1000)} s`);
    await bench.verify();
    await expectWhole(bench, ["m-1", "m-2", "m-3"]);
    expect([11, 12, 13].map((last) => pve.vms.get(107000000 + last).node)).toEqual(["pve1", "pve2", "pve3"]);
    expect(pve.vms.get(107000011)).toMatchObject({
      pool: "k8s",
      config: { cores: 2, memory: "4096", tags: "k8s;test" },
    });
    expect(pve.vms.get(107000011).config.scsi0).toContain("size=40G");
    expect(pve.writes.filter((line) => line.endsWith("download-url"))).toHaveLength(3);
    const seen = await succeed(bench.slipway("ssh", "m-2", "whoami; cat /sys/class/net/eth0/address /etc/resolv.conf"));
    expect(seen.split("\n")).toEqual(["slipway", "02:53:0a:07:00:0c", "nameserver 10.7.0.53"]);
  });

  test("with a Proxmox node offline, up passes and its control plane is replaced, whose VM goes once the node is back", async () => {
    await pve.setOnline("pve1", false);
    expect(await refused(bench.up())).toMatch(
      /1 problem:\s+- m-1: .* does not answer .* remove it from the stack file/,
    );
    bench.configure({ "slipway:hosts": { m: { count: 4, skip: [1] } } });
    const said = await succeed(bench.up());
    expect(said).toContain("m-1: its VM 107000011 cannot be deleted while pve1 is offline");
    expect(said).not.toMatch(/VMs? deleted/);
    await expectWhole(bench, MEMBERS);
    await bench.expectNoChanges();
    await succeed(bench.up());

    await pve.setOnline("pve1", true);
    await eventually(() => bench.kubectl("get", "node", "m-1"));
    expect(await succeed(bench.up())).toContain("1 VM deleted");
    expect(pve.vms.has(107000011)).toBe(false);
    expect(await bench.kubectl("get", "nodes", "-o", "name")).not.toContain("m-1");
    await expectWhole(bench, MEMBERS);
  });

  test("a worker is added, here from a template, once its address is free", async () => {
    pve.plant(9000, { name: "debian-12", template: 1, scsi0: "local-lvm:base-9000-disk-0,size=3G" });
    bench.configure({
      "slipway:machines": { image: "", template: "debian-12" },
      "slipway:hosts": { w1: { address: WORKER, roles: "worker", vm: { node: "pve2", disks: [10] } } },
    });
    await bench.makeHosts({ squatter: WORKER });
    expect(await refused(bench.pulumi("preview"))).toContain(`another machine answers at ${WORKER} already`);
    await bench.machine(WORKER).remove();
    expect(await succeed(bench.up())).toContain("machines.template: only new VMs take it");
    expect(await bench.readyNodes()).toContain("w1");
    expect(pve.named("w1")).toMatchObject({
      node: "pve2",
      config: { scsi0: expect.stringContaining("size=60G"), virtio0: expect.stringContaining("size=10G") },
    });
    expect([...pve.files]).toEqual([]);
  });

  test("a worker's VM that was deleted by hand comes back", async () => {
    await pve.erase(pve.named("w1"));
    await succeed(bench.up());
    await bench.on(WORKER, "systemctl is-active kubelet");
    await expectWhole(bench, MEMBERS);
  });

  test("what would replace a VM or lose a disk is refused", async () => {
    const good = readFileSync(bench.path(bench.stackFile));
    bench.configure({
      "slipway:machines": { vlanId: 8 },
      "slipway:hosts": {
        m: { vm: { diskGiB: 30 } },
        w1: { vm: { vmId: 500, node: "pve3", disks: [] } },
        metal: { existing: false },
      },
    });
    const said = await refused(bench.pulumi("preview"));
    bench.write(bench.stackFile, good);
    expect(said).toContain("m-2.vm.diskGiB: it is 30, but its disk scsi0 of 40 GiB cannot shrink");
    expect(said).toContain("w1.vm.vmId: it is 500, but the VM of w1 has 107000021. Put the old value back, or remove");
    expect(said).toContain("w1.vm.node: it is pve3, but the VM of w1 has pve2");
    expect(said).toContain("this would drop its disk virtio0 of 10 GiB");
    expect(said).toContain("vlanId: it is 8, but the VM of m-2 has 7");
    expect(said).toContain("metal.existing: it is not set, but this host was not made by Slipway");
  });

  test("more memory and disk for all control planes reboots none, until slipway reboot", async () => {
    const before = await boots();
    sizeOfControlPlanes({ memoryGiB: 6, diskGiB: 50, disks: [5] });
    expect(await succeed(bench.up())).toMatch(
      /m-3: its change of memory, disk size waits for a reboot. Run slipway reboot/,
    );
    expect(await boots()).toEqual(before);
    const grown = { scsi0: expect.stringContaining("size=50G"), virtio0: expect.stringContaining("size=5G") };
    expect(pve.vms.get(107000012)).toMatchObject({ config: { memory: "4096", ...grown }, pending: { memory: "6144" } });

    await succeed(bench.slipway("reboot", "m-2"));
    expect(pve.vms.get(107000012).config.memory).toBe("6144");
    expect((await boots()).map((pid, index) => pid === before[index])).toEqual([false, true, true]);
    const waiting = (await succeed(bench.pulumi("preview", "--expect-no-changes"))).matchAll(
      /(\S+): its change of memory waits/g,
    );
    expect([...new Set([...waiting].map(([, name]) => name))].sort()).toEqual(["m-3", "m-4"]);
  });

  test("lost state is adopted, and a VM that is newer than the backup is not made again", async () => {
    bench.env.SLIPWAY_BACKUP_PASSPHRASE = "a long enough passphrase";
    await succeed(bench.slipway("backup", "saved"));
    expectNoSecrets(bench.transcript + textUnder(bench.place.path("state")), [TOKEN_SECRET]);
    bench.configure({ "slipway:hosts": { w2: { address: "10.7.0.22", roles: "worker" } } });
    await succeed(bench.up());
    const before = await bench.pidOf("10.7.0.22");
    rmSync(bench.place.path("state", ".pulumi"), { recursive: true });
    await succeed(bench.slipway("adopt", "saved"));
    await succeed(bench.up());
    expect(await bench.pidOf("10.7.0.22")).toBe(before);
    await expectWhole(bench, MEMBERS);
  });

  test("a worker that is removed is drained, and its VM deleted although it is under HA", async () => {
    dropHost("w2");
    pve.named("w2").ha = true;
    await succeed(bench.up());
    expect(pve.named("w2")).toBeUndefined();
    expect(await bench.kubectl("get", "nodes", "-o", "name")).not.toContain("w2");
  });

  test("a stranger's VM on a recycled ID is refused, and destroy leaves only strangers' VMs, untouched", async () => {
    await pve.erase(pve.named("w1"));
    pve.plant(WORKER_ID, { name: "w1" }, { node: "pve2" });
    pve.writes.length = 0;
    expect(await refused(bench.up())).toContain("107000021 is held by w1 on pve2, which lacks this stack's owner tag");
    await succeed(bench.destroy());
    expect([...pve.vms.keys()].sort()).toEqual([100, WORKER_ID, 9000]);
    expect(pve.vms.get(100)).toEqual(stranger);
    expect(pve.writes.filter((line) => !/qemu\/10700001[234]\b/.test(line))).toEqual([]);
    await bench.on(METAL, "test ! -e /var/lib/slipway");
    expect(bench.transcript).not.toContain(TOKEN_SECRET);
  });
});
