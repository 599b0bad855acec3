import { labVersionsFor } from "../../../lab/supply/versions";
import { GuestBench, NEWEST } from "../../support/guests";
import { GUESTS, timed } from "../../support/guests/cluster";
import { needing } from "../../support/needs";
import { succeed } from "../../support/project";
import { STACK, serveProxmox } from "../../support/proxmox";
import { guestPower } from "../../support/proxmox/guests";

needing("root")("a cluster on Proxmox VMs that are real guests", () => {
  let bench, pve;
  const onWorker = (script) => bench.on(GUESTS.w1, script);
  // The size that df gives leaves out the file system's own tables.
  const rootGiB = async () =>
    ((await onWorker(`dumpe2fs -h /dev/ubda | awk '/^Block count/ { print $3 }'`)) * 4096) / 2 ** 30;

  beforeAll(async () => {
    bench = await GuestBench.open([labVersionsFor(NEWEST)]);
    await bench.supply();
    const power = guestPower(bench, ({ node }) => pve.nodes[node]);
    let ca;
    ({ pve, ca } = await serveProxmox(bench, power));
    for (const node of Object.values(pve.nodes)) node.search = "hypervisor.example.com";
    await bench.stack("vm", STACK, bench.accessToGuests(GUESTS.m1), {
      "slipway:network": { subnet: "10.8.0.0/24", gateway: "10.8.0.1", dns: [], searchDomain: "k8s.internal" },
      "slipway:machines": { ca, tags: ["k8s"], vm: { memoryGiB: 3, diskGiB: 24 } },
      "slipway:hosts": {
        m1: { address: GUESTS.m1, roles: ["control-plane", "worker"] },
        w1: { address: GUESTS.w1, roles: ["worker"] },
      },
      "slipway:kubernetes": { version: NEWEST },
    });
    for (const node of Object.values(pve.nodes)) node.dns = "10.8.0.1";
  });
  afterAll(() => bench.close());

  test("it installs and passes verify, with the guest agent and its own search domain", async () => {
    await timed("making and installing two guests", bench.up());
    await bench.verify();
    await bench.expectNoChanges();
    expect(await onWorker("systemctl is-active qemu-guest-agent; grep ^search /etc/resolv.conf")).toBe(
      "active\nsearch k8s.internal",
    );
    expect(await rootGiB()).toBe(24);
  });

  test("after slipway reboot a VM has its grown disk, and its host key although its cloud-init data is new", async () => {
    const identity = () => onWorker("cat /var/lib/cloud/data/instance-id /etc/ssh/ssh_host_ed25519_key.pub");
    const [instance, hostKey] = (await identity()).split("\n");
    pve.nodes[pve.named("w1").node].dns = "10.8.0.1 10.8.0.2";
    bench.configure({ "slipway:hosts": { w1: { vm: { diskGiB: 30 } } } });
    expect(await succeed(bench.up())).toContain("w1: its change of disk size waits for a reboot");
    await succeed(bench.slipway("reboot", "w1"));
    await onWorker("cloud-init status --wait || (($? == 2))");
    expect((await identity()).split("\n")).toEqual([expect.not.stringContaining(instance), hostKey]);
    expect(await rootGiB()).toBe(30);
    expect(await bench.readyNodes()).toEqual(Object.keys(GUESTS));
    await bench.expectNoChanges();
  });

  test("destroy leaves no VM and no image", async () => {
    await succeed(bench.destroy());
    expect([...pve.vms.keys(), ...pve.files]).toEqual([]);
  });
});
