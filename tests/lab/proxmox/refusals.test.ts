import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";
import { STACK, openProxmox } from "../../support/proxmox";
import { GIB } from "../../support/proxmox/double";
import { TOKEN_SECRET } from "../../support/proxmox/server";

const HOSTS = {
  "slipway:hosts": {
    m: { address: "10.7.0.11", count: 3, roles: "control-plane" },
    w1: { address: "10.7.0.21", roles: "worker" },
  },
};

needing("root")("Proxmox is asked first", () => {
  let bench, pve, ca;
  const use = (...layers) => bench.stack("asked", STACK, HOSTS, ...layers);
  const machines = (settings) => ({ "slipway:machines": settings });

  beforeAll(async () => ({ bench, pve, ca } = await openProxmox()));
  afterAll(() => bench.close());

  test("one preview names every fault, and up makes nothing", async () => {
    const { stores, roles } = structuredClone({ stores: pve.stores, roles: pve.access.roles });
    pve.plant(107000011, { name: "mail" });
    pve.plant(107000012, { name: "secret" }, { pool: "others" });
    pve.stores.slipway.content = "iso";
    Object.assign(pve.stores["local-lvm"], { type: "lvm", avail: 30 * GIB });
    pve.grant("/pool/none", "/storage/tank", "/sdn/zones/localnetwork/vmbr7");
    for (const name of ["VM.Config.Cloudinit", "Sys.AccessNetwork"]) pve.access.roles.Slipway.delete(name);
    await use(machines({ nodes: ["pve1", "pve9"], bridge: "vmbr7", poolId: "none" }), {
      "slipway:hosts": { w1: { vm: { cores: 64, disks: [{ sizeGiB: 5, datastore: "tank" }] } } },
    });
    const said = await refused(bench.pulumi("preview"));
    for (const fault of [
      "hosts.m-1.vm.vmId: 107000011 is held by mail on pve1",
      "hosts.m-2.vm.vmId: 107000012 is held by a VM that the token cannot see",
      "Proxmox has no node pve9. Use one of pve1, pve2, pve3",
      "pve1 has no storage tank",
      "pve1 has no bridge vmbr7",
      "there is no pool none",
      "slipway does not take import content. Run pvesm set slipway --content iso,import",
      "the token lacks VM.Config.Cloudinit on /pool/none",
      "the token lacks Sys.AccessNetwork on /nodes/pve1",
      "local-lvm on pve1 has 30 GiB free, and the disks need 180",
      "hosts.w1.vm.cores: it is 64, but pve1 has 8",
    ]) {
      expect(said).toContain(fault);
    }
    expect(await refused(bench.up())).toContain("Slipway found 11 problems");
    expect(pve.writes).toEqual([]);
    Object.assign(pve, { stores, vms: new Map() });
    pve.access.roles = roles;
  });

  test("a missing template is refused, and overcommitted memory is only a warning", async () => {
    await use(machines({ image: "", template: "debian-12" }));
    expect(await refused(bench.pulumi("preview"))).toContain("there is no template debian-12");
    await use(machines({ nodes: "pve2", vm: { memoryGiB: 32 } }));
    expect(await succeed(bench.pulumi("preview"))).toContain(
      "pve2: its memory is overcommitted: its guests get 128 GiB",
    );
    expect(pve.writes).toEqual([]);
  });

  test("a wrong token and an untrusted certificate each give their cause", async () => {
    await use(machines({ apiToken: `slipway@pve!old=${TOKEN_SECRET}` }));
    expect(await refused(bench.pulumi("preview"))).toContain("rejects the token slipway@pve!old.");
    const { env } = bench;
    bench.env = { ...env, NODE_EXTRA_CA_CERTS: undefined };
    await use();
    expect(await refused(bench.pulumi("preview"))).toMatch(/certificate of \S+ is not trusted \(self-signed/);
    for (const trust of [{ insecure: true }, { ca }]) {
      await use(machines(trust));
      await succeed(bench.pulumi("preview"));
    }
    bench.env = env;
  });

  test("a failed task gives its cause, and destroy removes what a failed run made", async () => {
    await use(machines({ image: { sha256: "0".repeat(64) } }));
    expect(await refused(bench.up())).toContain("checksum mismatch");
    await use(machines({ nodes: "pve1" }));
    pve.failing.set("qmstart", "start failed: QEMU exited with code 1");
    expect(await refused(bench.up())).toContain("QEMU exited with code 1");
    expect(await refused(bench.pulumi("preview"))).toContain(
      "m-1: a run that failed left its VM 107000011 switched off",
    );
    await succeed(bench.destroy());
    expect([...pve.vms.keys(), ...pve.files]).toEqual([]);
  });

  test("a VM that a failed first run made cannot be called existing, which would delete it", async () => {
    const address = "10.7.0.11";
    const { "slipway:machines": _, ...existing } = STACK;
    const site = [
      bench.accessTo(address),
      {
        "slipway:ssh": { user: "ops" },
        "slipway:hosts": { solo: { address, roles: ["control-plane", "worker"] } },
        "slipway:downloads": { checksums: { "runc.amd64": "0".repeat(64), "runc.arm64": "0".repeat(64) } },
      },
    ];
    await bench.stack("asked", STACK, ...site);
    expect(await refused(bench.up())).toMatch(/solo: runc.a\w+ has the checksum/);
    await bench.stack("asked", existing, ...site);
    expect(await refused(bench.up())).toContain(
      "it is existing, but solo was made with proxmox and would now be deleted",
    );
    expect(pve.named("solo").status).toBe("running");
    await succeed(bench.destroy());
    expect([...pve.vms.keys()]).toEqual([]);
  });

  test("the token is in no output", () => {
    expect(bench.transcript).not.toContain(TOKEN_SECRET);
  });
});
