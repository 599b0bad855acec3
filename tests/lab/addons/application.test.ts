import { ADDONS } from "../../../core/config/addons";
import { ALL_ON, BALANCED, HOSTS, expectPage, fetchPage, installPage, openWithAddons } from "../../support/addons";
import { IMAGE, NO_ADDONS, eventually, report } from "../../support/bench";
import { statusOf } from "../../support/layouts";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";

needing("root")("a cluster with add-ons", () => {
  let bench, page, holder, other, bare;
  const kubectl = (words) => bench.kubectl(...words.split(" "));
  const setAddons = (addons) => bench.configure((config) => ({ ...config, "slipway:addons": addons }));
  const upWith = async (addons) => {
    setAddons(addons);
    const said = await succeed(bench.up());
    await bench.expectNoChanges();
    return said;
  };
  const refusalOf = async (addons) => {
    setAddons(addons);
    return refused(bench.pulumi("preview"));
  };
  const onVolume = () => bench.on(HOSTS[other], "cat /srv/slipway-volumes/*_default_page/index.html");

  /** Every object that lasts, of every kind. */
  async function objects() {
    const passing =
      /^(events|leases|pods|replicasets|endpoint|certificatesigningrequests|componentstatuses|ipaddresses)/;
    const kinds = (await kubectl("api-resources --verbs=list,delete -o name")).split("\n");
    const columns = "custom-columns=KIND:.kind,NAMESPACE:.metadata.namespace,NAME:.metadata.name";
    const lines = await kubectl(`get ${kinds.filter((kind) => !passing.test(kind))} -A --no-headers -o ${columns}`);
    return lines.split("\n").map((line) => line.replace("<none>", "").trim().replace(/ +/g, " "));
  }

  beforeAll(async () => {
    bench = await openWithAddons();
  });
  afterAll(() => bench.close());

  test("preview refuses a kernel that cannot enforce policy, a bad address and a port in use", async () => {
    expect(await refusalOf({})).toMatch(/w1: its kernel lacks nft_queue.*networkPolicy: false/);
    const balancing = (addresses) => refusalOf({ ...NO_ADDONS, loadBalancer: { addresses } });
    expect(await balancing("10.9.1.0/28")).toContain("10.9.1.0-10.9.1.15 is outside its subnets 10.9.0.0/24");
    expect(await balancing("10.9.0.22-10.9.0.30")).toContain("holds 10.9.0.22, the address of w2");
    await bench.on(HOSTS.w2, "systemd-run --quiet --unit squatter systemd-socket-activate --listen 443 true");
    expect(await refusalOf({ ...NO_ADDONS, ingress: true })).toMatch(
      /w2: port 443\/tcp is in use by .*traefik needs it/,
    );
    await bench.on(HOSTS.w2, "systemctl stop squatter");
  });

  test("with all of them off a policy gets a warning, and preview refuses a twin", async () => {
    await upWith(NO_ADDONS);
    expect(await bench.verify()).toMatch(/^ok +NetworkPolicy is off, and a policy gets a warning$/m);
    await eventually(async () => expect(await kubectl("get namespaces")).not.toContain("slipway-verify"));
    bare = await objects();
    await kubectl(`create deployment mine --replicas=0 --image=example.com/mirror/traefik:v3`);
    expect(await refusalOf(ALL_ON)).toContain("Traefik would clash with the Deployment default/mine in the cluster");
    await kubectl("delete deployment mine");
  });

  test("one run brings them all, and verify and status show each", async () => {
    const began = Date.now();
    expect(await upWith(ALL_ON)).toMatch(/make metrics-server[^]*make MetalLB[^]*make Traefik/);
    report(`adding five add-ons, and an empty preview, took ${Math.round((Date.now() - began) / 1000)} s`);
    const said = await bench.verify();
    for (const proof of [
      "metrics of every node",
      "the volume outlives its pod",
      "a LoadBalancer Service",
      "an Ingress",
      "an HTTPRoute",
    ])
      expect(said).toContain(`ok      ${proof}`);
    const { problems, addons } = await statusOf(bench);
    expect(problems).toEqual([]);
    expect(addons.map(({ name, ready, wanted }) => `${name} ${ready}/${wanted}`)).toEqual([
      ...["coredns 2/2", "policy-warning 0/0", "metrics 1/1", "storage 1/1"],
      ...["load-balancer 3/3", "gateway-api 0/0", "ingress 2/2"],
    ]);
  });

  test("a page answers with TLS through an Ingress and an HTTPRoute, and within 15 s of losing its address's node", async () => {
    holder = await kubectl(
      "get servicel2statuses -n metallb-system -l metallb.io/service-name=traefik -o jsonpath={..status.node}",
    );
    other = holder === "w1" ? "w2" : "w1";
    await installPage(bench, other);
    await expectPage(bench, /^This page was written by page-/);
    page = await fetchPage(bench, "page");
    expect(await kubectl("get ingress page -o jsonpath={..ingress[0].ip}")).toBe(BALANCED);

    await bench.cutOff(HOSTS[holder]);
    const began = Date.now();
    await refused(bench.run(["curl", "-s", "--max-time", "0.5", BALANCED]));
    await expectPage(bench, page);
    const seconds = (Date.now() - began) / 1000;
    report(`the address moved to another node in ${seconds.toFixed(1)} s`);
    await bench.reconnect(HOSTS[holder]);
    expect(seconds).toBeLessThan(15);
  });

  test("its data survives its pod, a reboot, and storage going off and on", async () => {
    await kubectl("delete pods -l app=page");
    await expectPage(bench, page);
    await succeed(bench.slipway("reboot", other));
    await expectPage(bench, page);
    expect(await upWith({ ...ALL_ON, storage: false })).toContain("DELETE local-path-provisioner");
    expect(await kubectl("get storageclasses -o name")).toBe("");
    await kubectl("delete pods -l app=page");
    await expectPage(bench, page);
    await upWith(ALL_ON);
    await kubectl("delete pods -l app=page");
    await expectPage(bench, page);
    expect(await bench.on(HOSTS[other], "stat -c %a /srv/slipway-volumes")).toBe("700");
  });

  test("the worker that holds it is not removed unless that is meant", async () => {
    let hosts;
    bench.configure((config) => {
      hosts = config["slipway:hosts"];
      return { ...config, "slipway:hosts": { ...hosts, [other]: undefined } };
    });
    expect(await refused(bench.up())).toMatch(
      new RegExp(`${other}: .*the claims default/page.*allowRemoval: \\[${other}\\]`),
    );
    bench.configure({ "slipway:allowRemoval": [other] });
    expect(await succeed(bench.pulumi("preview"))).toMatch(new RegExp(`${other} +.*WIPE`));
    bench.configure({ "slipway:allowRemoval": undefined, "slipway:hosts": hosts });
  });

  test("kubectl top works, and an autoscaler scales under load", async () => {
    await eventually(async () =>
      expect(await kubectl("top nodes --no-headers")).toMatch(/^m1 +\d+m.*\nw1 +\d+m.*\nw2 +\d+m/),
    );
    await bench.kubectl(
      "create",
      "deployment",
      "busy",
      `--image=${IMAGE}`,
      "--replicas=0",
      "--",
      "sh",
      "-c",
      "trap exit TERM; while :; do :; done",
    );
    await kubectl("set resources deployment busy --requests=cpu=20m --limits=cpu=50m");
    await kubectl("scale deployment busy --replicas=1");
    await kubectl("autoscale deployment busy --cpu=50% --max=3");
    await eventually(
      async () => expect(await kubectl("get deployment busy -o jsonpath={.status.readyReplicas}")).toBe("3"),
      240,
    );
    expect(await kubectl("top pods -l app=busy --no-headers")).toMatch(/^busy-\S+ +[1-9]\d*m/m);
    await kubectl("delete deployment/busy hpa/busy");
  });

  test("drift is shown and repaired, and a version that cannot run is rolled back", async () => {
    await kubectl("delete deployment local-path-provisioner -n slipway-storage");
    expect((await statusOf(bench)).problems).toEqual([
      "local-path-provisioner: local-path-provisioner is missing, or has lost its label",
    ]);
    expect(await upWith(ALL_ON)).toMatch(/repair addon-storage.*local-path-provisioner differs in the cluster/);

    setAddons({ ...ALL_ON, metrics: { version: "0.8.99" } });
    const said = await refused(bench.up());
    expect(said).toMatch(/change metrics-server +0\.8\.1 -> 0\.8\.99/);
    expect(said).toContain("the change of metrics was rolled back, and the old settings serve again");
    await upWith(ALL_ON);
    expect(await kubectl("get deployment metrics-server -n kube-system -o jsonpath={..image}")).toMatch(/:v0\.8\.1$/);
  });

  test("without the balancer the page is on the workers' own ports, and a user's copy of an object stays", async () => {
    const copy = JSON.parse(await kubectl("get clusterrole slipway:traefik -o json"));
    await succeed(bench.apply({ ...copy, metadata: { name: "copied", labels: copy.metadata.labels } }));
    await kubectl("expose deployment page --name outside --type LoadBalancer --port 80");
    const address = () => kubectl("get service outside -o jsonpath={..ingress[0].ip}");
    await eventually(async () => expect(await address()).toBe("10.9.0.201"));

    await upWith({ ...ALL_ON, loadBalancer: false, ingress: true });
    for (const name of ["w1", "w2"]) await expectPage(bench, page, HOSTS[name]);
    expect(await address()).toBe("");
    expect(await kubectl("get ingress page -o jsonpath={..ingress[0].ip}")).toBe("");
    expect((await objects()).filter((each) => /metallb|Service slipway-ingress/.test(each))).toEqual([]);
    await bench.verify();
  });

  test("switching the rest off leaves only the user's objects and data", async () => {
    await upWith(NO_ADDONS);
    await eventually(async () => {
      const now = await objects();
      expect(bare.filter((each) => !now.includes(each))).toEqual([]);
      expect(now.filter((each) => !bare.includes(each)).sort()).toEqual([
        ...[
          "APIService v1.gateway.networking.k8s.io",
          "APIService v1beta1.gateway.networking.k8s.io",
          "ClusterRole copied",
        ],
        ...["gateways", "httproutes"].map((kind) => `CustomResourceDefinition ${kind}.gateway.networking.k8s.io`),
        ...["Deployment", "Gateway", "HTTPRoute", "Ingress"].map((kind) => `${kind} default page`),
        expect.stringMatching(/^PersistentVolume pvc-/),
        ...[
          "PersistentVolumeClaim default page",
          "Secret default page",
          "Service default outside",
          "Service default page",
        ],
      ]);
    });
    expect(await onVolume()).toBe(page);
    const left = await bench.on(HOSTS.m1, "ls /etc/kubernetes/slipway /var/lib/slipway/{owned,steps}");
    const isLeft = (name) => new RegExp(`^(addon-)?${name}`, "m").test(left);
    expect(ADDONS.map(({ name }) => name).filter(isLeft)).toEqual(["coredns", "policy-warning"]);
    await succeed(bench.destroy());
    expect(await onVolume()).toBe(page);
  });
});
