import { eventually } from "../../support/bench";
import { ADDRESS, expectWhole, methodOr, openCluster } from "../../support/layouts";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";
import { workload } from "../../support/workload";

const method = methodOr("binary");

needing("root")(`under ${method}`, () => {
  let bench;

  beforeAll(async () => {
    bench = await openCluster(["m1"], { method, endpoint: {} });
    await succeed(bench.up());
  });
  afterAll(() => bench.close());

  test("a rotation leaves a controller's other pods running if the first gets no successor", async () => {
    await succeed(bench.apply(...workload().filter(({ kind }) => kind === "Deployment")));
    await bench.kubectl("rollout", "status", "deployment/web");
    await bench.kubectl("create", "quota", "none", "--hard=pods=0");
    bench.configure({ "slipway:pki": { generation: 2 }, "slipway:upgrade": { drainTimeout: "30s" } });
    expect(await refused(bench.up())).toContain("so the other pods of its controller were left running");
    const kubectl = "kubectl --kubeconfig /etc/kubernetes/super-admin.conf";
    expect(await bench.on(ADDRESS.m1, `${kubectl} get pods --no-headers | grep -c Running`)).toBe("1");
    await bench.on(ADDRESS.m1, `${kubectl} delete quota none; ${kubectl} rollout restart deployment/web`);
    await succeed(bench.up());
    await eventually(() => expectWhole(bench, ["m1"]));
  });
});
