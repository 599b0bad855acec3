import { LAST_RELEASE, installLastRelease, installThisRelease } from "../../support/last-release";
import { COMPONENTS, essentialsOf, exportState, importState, move, startWorkload } from "../../support/moves";
import { needing } from "../../support/needs";
import { changesIn, refused, succeed } from "../../support/project";
import { STACK, openProxmox } from "../../support/proxmox";
import { TOKEN } from "../../support/proxmox/server";

const [CONTROL_PLANE, WORKER] = ["10.7.0.11", "10.7.0.21"];

needing("root")(`components of a cluster on Proxmox that ${LAST_RELEASE} built`, () => {
  let bench, pve, essentials, oldState, clusterId;
  const expectAsBefore = async () => expect(await essentialsOf(bench, [CONTROL_PLANE, WORKER])).toEqual(essentials);

  beforeAll(async () => {
    ({ bench, pve } = await openProxmox());
    await bench.stack("vms", STACK, bench.accessTo(CONTROL_PLANE), await installLastRelease(bench), {
      "slipway:ssh": { user: "ops" },
      "slipway:upgrade": { drainTimeout: "5s" },
      "slipway:hosts": {
        m1: { address: CONTROL_PLANE, roles: ["control-plane", "worker"] },
        w1: { address: WORKER, roles: ["worker"] },
      },
    });
    await succeed(
      bench.run("pulumi config set --secret --path slipway:machines.apiToken".split(" "), { input: TOKEN }),
    );
    await succeed(bench.up());
    await startWorkload(bench, "w1");
    [essentials, oldState] = [await essentialsOf(bench, [CONTROL_PLANE, WORKER]), await exportState(bench)];
    [, clusterId] = /slipway\/(\w+)\//.exec(pve.named("m1").config.description);
    installThisRelease(bench);
  });
  afterAll(() => bench.close());

  test("the first up of this release replaces no VM and downloads no image, and the next preview is empty", async () => {
    const vms = structuredClone(pve.vms);
    pve.writes.length = 0;
    const changes = changesIn(await succeed(bench.up()));
    expect(changes.filter((change) => /^(deleted|replaced) .*-removal$/.test(change))).toEqual([]);
    // The plugin's copies of the image go with the plugin.
    expect(pve.writes.filter((line) => !/^DELETE .*\/content\/.*\.qcow2$/.test(line))).toEqual([]);
    expect(pve.vms).toEqual(vms);
    await expectAsBefore();
    await bench.expectNoChanges();
  });

  test.each([
    ["a new name, in an up on the old state,", { suffix: "-2" }, "deleted cluster-m1-removal"],
    ["a parent", { parent: "own:index:Site" }, "deleted cluster-2-m1-removal"],
  ])("%s leaves the VMs and the cluster as they were", async (_, how, deletion) => {
    if (how.suffix) await importState(bench, oldState);
    const vms = structuredClone(pve.vms);
    move(bench, COMPONENTS, how);
    pve.files.add(
      `pve3 slipway:import/slipway-${clusterId}-${STACK["slipway:machines"].image.sha256.slice(0, 12)}.qcow2`,
    );
    const files = [...pve.files];
    const changes = changesIn(await succeed(bench.up()));
    expect(changes).toContain(deletion);
    expect([...pve.files]).toEqual(files);
    expect(pve.vms).toEqual(vms);
    await expectAsBefore();
  });

  test("--continue-on-error keeps a VM whose drain failed, which goes once it is drained", async () => {
    await bench.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--min-available=1");
    // The pod gets a controller, so that the budget is the only thing in the way of the drain.
    const { metadata } = JSON.parse(await bench.kubectl("get", "secret", "witness", "-o", "json"));
    const owner = { apiVersion: "v1", kind: "Secret", name: "witness", uid: metadata.uid, controller: true };
    await bench.kubectl("patch", "pod", "web", "-p", JSON.stringify({ metadata: { ownerReferences: [owner] } }));
    bench.configure({ "slipway:hosts": { w1: undefined } });
    expect(await refused(bench.up("--continue-on-error"))).toContain("default/web blocks the drain of w1");
    await expectAsBefore();
    expect(
      JSON.parse(await succeed(bench.run(["pulumi", "stack", "output", "record", "--show-secrets"]))).nodes,
    ).toHaveProperty("w1");

    await bench.kubectl("delete", "poddisruptionbudget", "web");
    bench.configure({ "slipway:upgrade": { drainTimeout: "60s" } });
    await succeed(bench.up());
    expect([...pve.vms.values()].map(({ config }) => config.name)).toEqual(["m1"]);
    await bench.expectNoChanges();
  });

  test("destroy works on the old state", async () => {
    await importState(bench, oldState);
    await succeed(bench.destroy());
    expect(pve.vms.size).toBe(0);
  });
});
