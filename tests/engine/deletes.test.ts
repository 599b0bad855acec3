import { rmSync } from "node:fs";
import { ownerTagText } from "../../core/plan/proxmox-facts";
import { exportState, urnOf } from "../support/moves";
import { ROOT } from "../support/needs";
import { Project, changesIn, refused, succeed } from "../support/project";
import { TOKEN, makeCertificate } from "../support/proxmox/server";
import { ProxmoxWithVms } from "../support/proxmox/vms";
import { CLUSTER_ID as clusterId } from "../support/stacks";

const VMS = { a: 101, b: 102, c: 103 };
const { a, b } = VMS;
const project = new Project();
const pve = new ProxmoxWithVms({ erase() {} });
let server, access;

const left = () => [...pve.vms.values()].map(({ config }) => config.name).join();
const recorded = () => succeed(project.pulumi("stack", "output", "hosts"));
const plant = (host) =>
  pve.plant(VMS[host], {
    name: host,
    description: ownerTagText({ clusterId, host, vmId: VMS[host], instanceId: "0" }),
  });

function want(wanted) {
  project.write("wanted.json", JSON.stringify({ name: "new", clusterId, access, vms: VMS, ...wanted }));
  rmSync(project.path("program.js"));
  project.write("program.js", `module.exports = require("${ROOT}/tests/support/removals.js");`);
}

beforeAll(async () => {
  server = await pve.listen({ host: "127.0.0.1", port: 0 }, makeCertificate(project.path("key"), project.path("cert")));
  access = { endpoint: `https://127.0.0.1:${server.address().port}/`, apiToken: TOKEN, insecure: true };
  Object.keys(VMS).forEach(plant);
  await project.stack("deletes");
  want({ name: "old" });
  await succeed(project.up());
});
afterAll(() => {
  server.close().closeAllConnections();
  project.remove();
});

test("a removal that is renamed or replaced removes nothing", async () => {
  want({});
  expect(changesIn(await succeed(project.up()))).toContain("deleted old-a-removal");
  expect(await succeed(project.up("--replace", await urnOf(project, "new-a-removal")))).toContain("1 replaced");
  expect(left()).toBe("a,b,c");
});

test("a destroy of one removal is refused before anything is deleted", async () => {
  const urns = async () => JSON.parse(await exportState(project)).deployment.resources.map(({ urn }) => urn);
  const [before, target] = [await urns(), await urnOf(project, "new-a-removal")];
  const said = await refused(project.pulumi("destroy", "-yf", "--target", target, "--target-dependents"));
  expect(said).toContain("would delete only a part of it");
  expect([left(), await urns()]).toEqual(["a,b,c", before]);
});

test("a VM stays, and stays recorded, if its drain fails or is left out", async () => {
  want({ vms: { a, b }, drain: "fails" });
  expect(await refused(project.up("--continue-on-error"))).toContain("new-retirement: it failed or was left out");
  want({ vms: { a, b }, drain: "works" });
  const targets = ["**c-removal", "**protect"].flatMap((urn) => ["--target", urn]);
  expect(await refused(project.up(...targets))).toContain("new-retirement: it failed or was left out");
  expect([left(), await recorded()]).toEqual(["a,b,c", "a,b,c"]);
});

test("a VM goes with its host", async () => {
  want({ vms: { a, b }, drain: "works" });
  await succeed(project.up("--continue-on-error"));
  expect([left(), await recorded()]).toEqual(["a,b", "a,b"]);
});

test("a cluster that the program has dropped goes only once that is confirmed", async () => {
  project.write("program.js", "");
  expect(await refused(project.up())).toContain(`SLIPWAY_DESTROY=${clusterId}`);
  expect(left()).toBe("a,b");
  await succeed(project.run(["env", `SLIPWAY_DESTROY=${clusterId}`, "pulumi", "up", "-yf", "--non-interactive"]));
  expect(left()).toBe("");
});

test("a destroy removes the VMs that the last up had declared", async () => {
  plant("a");
  want({ vms: { a } });
  await succeed(project.up());
  await succeed(project.destroy());
  expect(left()).toBe("");
});
