import { mirrorSettings } from "../../../lab/mirror";
import { Bench } from "../../support/bench";
import { needing } from "../../support/needs";
import { BASTION, DOMAIN, metal, startWorld, upSwitchingOn } from "../../support/openshift";
import { makeLikeRhel8 } from "../../support/openshift/rhel-8";
import { succeed } from "../../support/project";
import { openshiftRelease, withRhel8Client } from "../../support/releases";

const OPENSHIFT = { distribution: "okd", version: "4.20.0-okd-scos.8", name: "lab", baseDomain: "example.internal" };

needing("root", "../shared")("a bastion that lacks what RHEL 8 lacks", () => {
  let bench;
  const onBastion = (script) => bench.on(BASTION, script);

  beforeAll(async () => {
    bench = await Bench.open();
    await bench.makeHosts({ bastion: BASTION });
    const release = withRhel8Client(openshiftRelease(OPENSHIFT));
    await Promise.all([makeLikeRhel8(bench, BASTION), startWorld(bench, OPENSHIFT, release)]);
  });
  afterAll(() => bench.close());

  test("installs a cluster, with the oc that is built for it", async () => {
    const machines = { bootstrap: metal(10, "bootstrap"), m1: metal(21, "master") };
    await bench.stack("old", {
      "slipway:ssh": { privateKeyFile: bench.place.path("key") },
      "slipway:network": { subnet: "192.168.101.0/24", gateway: "192.168.101.1" },
      "slipway:hosts": { bastion: { address: BASTION, roles: "bastion" }, ...machines },
      "slipway:openshift": { ...OPENSHIFT, timeoutMinutes: 5, imageRegistry: { emptyDir: true } },
      "slipway:downloads": mirrorSettings("http://192.168.101.1:8800")["slipway:downloads"],
    });
    await upSwitchingOn(bench, "bootstrap", machines);
    expect(await onBastion("bash --version")).toContain("version 4.4");
    expect(await onBastion("ls /var/lib/slipway/cache/*client*.gz")).toMatch(/^\S+client-linux-amd64-rhel8\S+$/);
    expect(await onBastion("kubectl --kubeconfig /etc/slipway/kubeconfig get nodes -o name")).toBe(`node/m1.${DOMAIN}`);
    const registry = await bench.kubectl("get", "configs.imageregistry.operator.openshift.io/cluster", "-o", "json");
    expect(JSON.parse(registry).spec).toMatchObject({ managementState: "Managed", storage: { emptyDir: {} } });
    await bench.expectNoChanges();
  });

  test("takes a worker with a reload of HAProxy, as the plan says", async () => {
    const mainProcess = () => onBastion("systemctl show -p MainPID slipway-haproxy");
    const [before, worker] = [await mainProcess(), { w1: metal(31, "worker") }];
    bench.configure({ "slipway:hosts": worker });
    expect(await upSwitchingOn(bench, "nodes", worker)).toMatch(/reload +slipway-haproxy/);
    expect(await mainProcess()).toBe(before);
  });

  test("is wiped by a destroy", async () => {
    await succeed(bench.destroy());
    await onBastion("test ! -e /var/lib/slipway -a ! -e /usr/local/bin/kubectl && ! pgrep 'haproxy|apache2|dnsmasq'");
  });
});
