import { eventually, startTimes } from "../../support/bench";
import {
  CRASHING_FLAGS,
  LATE_CRASHING_FLAG,
  failedUp,
  ofApiServer,
  refusedPreview,
  rolledBack,
  withEdit,
} from "../../support/edits";
import { ADDRESS, OLD_VERSIONS, expectWhole, methodOr, openCluster, statusOf } from "../../support/layouts";
import { needing } from "../../support/needs";
import { changesIn, refused, succeed } from "../../support/project";
import { whileWriting } from "../../support/writer";

const method = methodOr("binary");
const server = `https://${ADDRESS.m1}:6443`;

needing("root")(`edits of an only control plane under ${method}`, () => {
  let bench;
  const programs = () => startTimes(bench.machine(ADDRESS.m1));
  const isReady = () => bench.kubectl("get", "--raw", "/readyz");
  const expectAsBefore = () => eventually(() => expectWhole(bench, ["m1"]));

  beforeAll(async () => {
    bench = await openCluster(["m1"], { method, version: OLD_VERSIONS.kubernetes, endpoint: {} });
    await succeed(bench.up());
    // The run waits for one pod of CoreDNS, and the start of the other would count as a restart.
    await bench.kubectl("rollout", "status", "deployment/coredns", "--namespace=kube-system");
  });
  afterAll(() => bench.close());

  test("a missing file and a misspelt mode are refused at preview", async () => {
    expect(await refusedPreview(bench, ofApiServer({ "audit-policy-file": "/missing" }))).toContain(
      "m1: it has no file /missing, which slipway:kubernetes.apiServer.extraArgs.audit-policy-file names",
    );
    expect(await refusedPreview(bench, ofApiServer({ "authorization-mode": "Nod" }))).toContain("Node");
  });

  test.each(CRASHING_FLAGS)("%j fails beside the API server that serves, and nothing restarts", async (flags) => {
    const before = await programs();
    await whileWriting(bench, { server, what: `${method}: ${Object.keys(flags)[0]}`, limit: 5 }, async () => {
      const said = await failedUp(bench, ofApiServer(flags));
      expect(said).toContain("the one that serves was not stopped");
      expect(said).toMatch(rolledBack("kube-apiserver"));
    });
    expect(await programs()).toEqual(before);
  });

  test("a flag that fails only later is rolled back, and the API serves when up has failed", async () => {
    await whileWriting(bench, { server, what: `${method}: a rollback of the API server`, limit: 30 }, async () => {
      const said = await failedUp(bench, ofApiServer(LATE_CRASHING_FLAG));
      expect(said).toContain("HTTP/2");
      expect(said).toMatch(rolledBack("kube-apiserver"));
      await isReady();
    });
  });

  test("so is an upgrade with such a flag, and after the revert nothing restarts", async () => {
    const edit = ofApiServer(LATE_CRASHING_FLAG);
    edit["slipway:kubernetes"].version = "1.34.3";
    expect(await failedUp(bench, edit)).toMatch(rolledBack("kube-apiserver"));
    expect(await bench.kubectl("get", "--raw", "/version")).toContain(OLD_VERSIONS.kubernetes);
    await eventually(async () => expect((await statusOf(bench)).problems).toEqual([]));
    const before = await programs();
    await succeed(bench.up());
    expect(await programs()).toEqual(before);
    await bench.expectNoChanges();
  });

  test("a scheduler that answers before it crashes is rolled back", async () => {
    const edit = { "slipway:kubernetes": { scheduler: { extraArgs: { "leader-elect-renew-deadline": "1h" } } } };
    const said = await failedUp(bench, edit);
    expect(said).toContain("leaseDuration must be greater than renewDeadline");
    expect(said).toMatch(rolledBack("kube-controller-manager kube-scheduler"));
  });

  test("so is a controller manager that fails only once it leads", async () => {
    const edit = { "slipway:kubernetes": { controllerManager: { extraArgs: { "root-ca-file": "/etc/passwd" } } } };
    expect(await failedUp(bench, edit)).toMatch(rolledBack("kube-controller-manager"));
    await succeed(bench.up());
    await expectAsBefore();
  });

  test.each([
    [
      "whose SSH connection is cut",
      () => bench.on(ADDRESS.m1, "pkill -KILL -f '^(sshd: root|bash .*/control-plane.sh)'"),
    ],
    [
      "that loses its power",
      () =>
        bench
          .machine(ADDRESS.m1)
          .stop()
          .then(() => bench.machine(ADDRESS.m1).start()),
    ],
  ])("a host %s in the middle goes back by itself", async (_, interrupt) => {
    const file = method === "binary" ? "/etc/systemd/system/kube-apiserver.service" : "/etc/kubernetes/manifests/*";
    const hasFlag = `grep -qs tls-cipher-suites ${file}`;
    await withEdit(bench, ofApiServer(LATE_CRASHING_FLAG), async () => {
      const up = bench.up();
      await bench.on(ADDRESS.m1, `until ${hasFlag}; do sleep 0.2; done; sleep 2`);
      await interrupt();
      expect(await refused(up)).not.toContain("was rolled back");
    });
    await eventually(() => bench.on(ADDRESS.m1, `test ! -e /var/lib/slipway/trials/control-plane && ! ${hasFlag}`));
    await eventually(isReady, 60);
    expect(changesIn(await succeed(bench.up()))).not.toContain("updated cluster-m1-control-plane");
    expect(await bench.on(ADDRESS.m1, "find /etc/systemd -name 'slipway-rollback*'")).toBe("");
  });

  test("tokens of the old issuer stay valid under a new one", async () => {
    const token = () => bench.kubectl("create", "token", "default");
    const before = await token();
    bench.configure(ofApiServer({ "service-account-issuer": "https://issuer.example.com" }));
    await succeed(bench.up());
    const after = await token();
    expect(JSON.parse(Buffer.from(after.split(".")[1], "base64url")).iss).toBe("https://issuer.example.com");
    for (const each of [before, after]) {
      const curl = `curl -sfk -H 'Authorization: Bearer ${each}' ${server}/apis`;
      expect(await bench.on(ADDRESS.m1, curl)).toContain("APIGroupList");
    }
    await expectAsBefore();
  });
});
