import { mirrorSettings } from "../../../lab/mirror";
import { LAST_RELEASE, installCommit, installThisRelease } from "../../support/last-release";
import { needing, shared } from "../../support/needs";
import { BASTION, poweredOn, startWorld, withCoreOs } from "../../support/openshift";
import { changesIn, configOf, succeed } from "../../support/project";
import { STACK, openProxmox } from "../../support/proxmox";
import { GIB } from "../../support/proxmox/double";

needing("root", "../shared")(`an OpenShift stack that ${LAST_RELEASE} built`, () => {
  let bench, pve;

  beforeAll(async () => {
    ({ bench, pve } = await openProxmox(true));
    Object.assign(pve, {
      power: withCoreOs(bench, pve.power),
      nodes: { pve: { status: "online", maxcpu: 32, maxmem: 256 * GIB } },
    });
    pve.stores["local-lvm"].avail = 4000 * GIB;
    const config = configOf(shared("stacks/good/openshift-proxmox.yaml"));
    await startWorld(bench, config["slipway:openshift"]);
    await bench.stack("openshift", config, {
      "slipway:machines": STACK["slipway:machines"],
      "slipway:downloads": {
        ...mirrorSettings("http://192.168.101.1:8800")["slipway:downloads"],
        packagesKey: undefined,
      },
    });
    await installCommit(bench, LAST_RELEASE);
    await succeed(bench.up());
    installThisRelease(bench);
  });
  afterAll(() => bench.close());

  test("moves in one up, with the same VMs, Ignition files, logins and objects", async () => {
    const essentials = async () => ({
      vms: structuredClone(pve.vms),
      boots: [poweredOn(bench), await bench.pidOf(BASTION)],
      ignition: await bench.on(BASTION, "cd /var/www/slipway/private; sha256sum master.ign worker.ign"),
      outputs: JSON.parse(await succeed(bench.run(["pulumi", "stack", "output", "--json", "--show-secrets"]))),
      nodes: await bench.kubectl("get", "nodes", "-o", "jsonpath={.items[*].metadata['uid','labels']}"),
    });
    const before = await essentials();
    const said = await succeed(bench.up());
    // The plugin's VMs and images, and the commands that sized those VMs, are no longer declared.
    const isOfPlugin = (change) => /^deleted .*(-vm-\w+|-size|\.qcow2)$/.test(change);
    expect(changesIn(said).filter((change) => /^(deleted|replaced) /.test(change) && !isOfPlugin(change))).toEqual([
      "deleted cluster-bastion-claim",
    ]);
    expect(said).not.toMatch(/ kubernetes:\S+ \S+ (deleted|replaced) /);
    expect(await essentials()).toEqual(before);
    await bench.expectNoChanges();
  });
});
