import { labVersionsFor } from "../../../lab/supply/versions";
import { withAddons } from "../../support/addons";
import { eventually, webPod } from "../../support/bench";
import { NEWEST } from "../../support/guests";
import { GUESTS, openGuests } from "../../support/guests/cluster";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";

const policy = (name, spec) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  metadata: { name },
  spec,
});

needing("root")("NetworkPolicy under Flannel, on guests", () => {
  let bench, server;
  const clients = { near: "m1", friend: "w1", stranger: "w1" };
  const tables = () => Promise.all(Object.values(GUESTS).map((address) => bench.on(address, "nft list tables")));
  const expectToReach = (wanted) =>
    eventually(async () => {
      const script = `timeout 4 wget -qO /dev/null http://${server}:8080/hostname && echo $HOSTNAME || true`;
      const said = await Promise.all(
        Object.keys(clients).map((name) => bench.kubectl("exec", name, "--", "sh", "-c", script)),
      );
      expect(said.filter(Boolean)).toEqual(wanted);
    });
  const upWith = async (networkPolicy) => {
    bench.configure({ "slipway:addons": { networkPolicy } });
    await succeed(bench.up());
    await bench.expectNoChanges();
  };
  const denyAll = () => bench.apply(policy("deny-all", { podSelector: {} }));

  beforeAll(async () => {
    bench = await openGuests({}, [withAddons(labVersionsFor(NEWEST), { metrics: false, storage: false })]);
  });
  afterAll(() => bench.close());

  test("by default a deny-all policy blocks traffic, and an allow rule lets just that through", async () => {
    await upWith(undefined);
    expect(await bench.verify()).toContain("ok      a NetworkPolicy blocks it on every node");
    const pods = Object.entries({ server: "m1", ...clients }).map(([name, nodeName]) => webPod(name, { nodeName }));
    await succeed(bench.apply(...pods));
    await bench.kubectl("wait", "--for=condition=Ready", "pods", "--all", "--timeout=3m");
    server = await bench.kubectl("get", "pod", "server", "-o", "jsonpath={.status.podIP}");
    await expectToReach(["near", "friend", "stranger"]);

    expect((await denyAll()).said).not.toContain("Warning");
    await expectToReach([]);
    const from = [{ podSelector: { matchLabels: { app: "friend" } } }];
    await succeed(bench.apply(policy("allow", { podSelector: {}, ingress: [{ from, ports: [{ port: 8080 }] }] })));
    await expectToReach(["friend"]);
  });

  test("switched off it leaves no rule, and each policy gets a warning", async () => {
    await upWith(false);
    expect((await tables()).join()).not.toContain("kube-network-policies");
    await expectToReach(["near", "friend", "stranger"]);
    await bench.kubectl("delete", "networkpolicy", "deny-all");
    expect((await denyAll()).said).toMatch(/Warning: .*Slipway does not enforce this policy/);
  });

  test("policies that were ignored are enforced only when the stack file says so", async () => {
    bench.configure({ "slipway:addons": { networkPolicy: undefined } });
    expect(await refused(bench.up())).toMatch(/networkPolicy: it is not set.*default\/allow, default\/deny-all/);
    await upWith(true);
    await expectToReach(["friend"]);
    expect(await bench.kubectl("get", "validatingadmissionpolicies", "-o", "name")).toBe("");
  });

  test("destroy takes its rules too", async () => {
    expect(await tables()).toEqual(Array(2).fill(expect.stringContaining("kube-network-policies")));
    await succeed(bench.destroy());
    expect((await tables()).join()).not.toContain("kube-network-policies");
  });
});
