import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { addonStep } from "../../../components/kubernetes/addons/render";
import { calico } from "../../../core/config/addons/calico";
import { invocationOf, transportOf } from "../../../core/steps/invocation";
import { loadCluster } from "../../../core/config";
import { overlay } from "../../../core/config/overlay";
import { quote } from "../../../core/inspect/shell";
import { LAB_VERSIONS } from "../../../lab/supply/versions";
import { Bench, eventually, report } from "../../support/bench";
import { needing, shared } from "../../support/needs";
import { attempt, changesIn, configOf, succeed } from "../../support/project";
import { startWriter } from "../../support/writer";

const MASTERS = { "k8s-master01": "10.3.1.20", "k8s-master02": "10.3.1.21", "k8s-master03": "10.3.1.25" };
const ADDRESSES = Object.values(MASTERS);
const VIRTUAL_IP = "10.3.1.29";

for (const method of ["kubeadm", "binary"]) {
  needing("root", "../shared")(`kubeadm-ha.yaml with method ${method}`, () => {
    const layout = configOf(shared("stacks/good/kubeadm-ha.yaml"));
    let bench;
    const holders = async () => {
      const held = await Promise.all(ADDRESSES.map((address) => bench.on(address, "ip -br address")));
      return ADDRESSES.filter((_, index) => held[index].includes(VIRTUAL_IP));
    };

    beforeAll(async () => {
      bench = await Bench.open();
      await bench.makeHosts({ ...MASTERS, "etcd-1": "10.3.1.10", "etcd-2": "10.3.1.11", "etcd-3": "10.3.1.12" });
      await bench.stack("ha", layout, bench.accessTo(VIRTUAL_IP), { "slipway:kubernetes": { method, cni: "flannel" } });
    });
    afterAll(() => bench.close());

    if (method === "kubeadm") {
      test("an interrupted run resumes", async () => {
        const first = bench.up();
        await eventually(() => bench.on(ADDRESSES[0], "test -e /etc/kubernetes/manifests/kube-apiserver.yaml"), 300);
        await bench.on(ADDRESSES[0], "pkill -KILL -f '^bash .*/control-plane.sh'");
        expect((await first).code).not.toBe(0);
        await succeed(bench.up());
      });
    }

    test("builds, passes verify, and previews no change", async () => {
      await succeed(bench.up());
      expect(await bench.readyNodes()).toEqual(Object.keys(MASTERS));
      await bench.verify();
      await bench.expectNoChanges();
      expect(await bench.kubectl("config", "view")).toContain(`server: https://${VIRTUAL_IP}:8443`);
      expect(await bench.kubectl("get", "nodes", "-o", "jsonpath={..taints}")).toBe("");
      expect(await bench.kubectl("get", "secrets", "--all-namespaces", "-o", "name")).toBe("");
      const pods = await bench.kubectl("get", "pods", "-n", "kube-system", "-l", "tier=control-plane", "-o", "name");
      expect(pods.split("\n").filter(Boolean)).toHaveLength(method === "kubeadm" ? 9 : 0);
    });

    test("writes resume within 10 s and none is lost, whichever control plane is cut off", async () => {
      const pauses = [];
      const waiting = [...ADDRESSES];
      while (waiting.length > 0) {
        // The holder of the address is the hard case, so it goes first whenever it has not had its turn.
        const [holder] = await holders();
        const [victim] = waiting.splice(Math.max(0, waiting.indexOf(holder)), 1);
        const survivor = ADDRESSES.find((address) => address !== victim);
        const writers = [
          await startWriter(bench, "https://127.0.0.1:6444", { from: survivor }),
          await startWriter(bench, `https://${VIRTUAL_IP}:8443`),
        ];
        await bench.cutOff(victim);
        await sleep(12_000);
        pauses.push(await Promise.all(writers.map((writer) => writer.stop())));
        await bench.reconnect(victim);
        await eventually(async () => expect(await holders()).toHaveLength(1));
        await eventually(() => bench.on(victim, "curl -fsk https://127.0.0.1:6443/readyz"));
        await sleep(3000);
      }
      report(`${method}: pauses through [node proxy, virtual IP] were ${JSON.stringify(pauses)} s`);
      expect(Math.max(...pauses.flat())).toBeLessThan(10);
    });

    test("a new name and a new flag reach the running API servers, one at a time", async () => {
      const writer = await startWriter(bench, `https://${VIRTUAL_IP}:8443`);
      const apiServer = {
        extraArgs: {
          "default-not-ready-toleration-seconds": 77,
          "cert-dir": 'a"b %i $(HOME)\\x $',
        },
      };
      bench.configure({ "slipway:kubernetes": { apiServer: { ...apiServer, extraSans: ["api.example.com"] } } });
      const changes = changesIn(await succeed(bench.up()));
      const pause = await writer.stop();
      report(`${method}: the longest pause while all API servers restarted was ${pause} s`);
      expect(pause).toBeLessThan(5);
      // Where the programs are on the host, prepare tries the new flags on them first.
      const steps = method === "binary" ? ["control-plane", "prepare"] : ["control-plane"];
      expect(changes.filter((change) => change.startsWith("updated"))).toEqual(
        Object.keys(MASTERS).flatMap((name) => steps.map((step) => `updated cluster-${name}-${step}`)),
      );
      for (const address of ADDRESSES) {
        await bench.kubectl("--server", `https://${address}:6443`, "--tls-server-name", "api.example.com", "version");
        const words = await bench.on(address, "tr '\\0' '\\n' </proc/$(pgrep -x kube-apiserver)/cmdline");
        for (const flag of Object.entries(apiServer.extraArgs))
          expect(words.split("\n")).toContain(`--${flag.join("=")}`);
      }
    });

    if (method === "kubeadm") {
      test("kubeadm knows the cluster, and takes its certificates for somebody else's", async () => {
        const said = await bench.on(ADDRESSES[1], "kubeadm certs check-expiration 2>&1");
        expect(said).toMatch(/^apiserver .* yes *$/m);
        expect(said).not.toMatch(/error/i);
      });

      // Last, since Calico's pods then crowd a cluster that has no images for them.
      test("the API server accepts Calico as it is rendered", async () => {
        const manifest = readFileSync(shared("calico/calico-vxlan.yaml"), "utf8");
        const cluster = loadCluster(
          overlay(layout, { "slipway:kubernetes": { calico: { mtu: 1400, interface: "eth0" } } }),
          ".",
        );
        const [{ url }] = calico.manifests(LAB_VERSIONS.calico);
        const cached = `/var/lib/slipway/cache/${createHash("sha256").update(url).digest("hex").slice(0, 16)}-calico-vxlan.yaml`;
        await bench.on(ADDRESSES[0], `printf %s ${quote(manifest)} >${cached}`);
        const { clusterId } = JSON.parse(
          await succeed(bench.run(["pulumi", "stack", "output", "record", "--show-secrets"])),
        );
        const host = cluster.hosts.find(({ address }) => address === ADDRESSES[0]);
        const plan = { cluster, clusterId, inspections: new Map() };
        const invocation = invocationOf(plan, host, addonStep(plan, { addon: calico, version: LAB_VERSIONS.calico }));
        const { command, input } = transportOf(plan, host, { user: "root" }, invocation);
        await succeed(attempt(bench.machine(host.address).exec("bash", "-c", command), { input: input() }));

        const get = async (...words) =>
          JSON.parse(await bench.kubectl("get", ...words, "-n", "kube-system", "-o", "json"));
        const [container] = (await get("daemonset", "calico-node")).spec.template.spec.containers;
        expect(container.env).toEqual(
          expect.arrayContaining([
            { name: "CALICO_IPV4POOL_CIDR", value: "192.168.0.0/16" },
            { name: "IP_AUTODETECTION_METHOD", value: "interface=eth0" },
            { name: "CALICO_IPV4POOL_VXLAN", value: "CrossSubnet" },
          ]),
        );
        expect((await get("configmap", "calico-config")).data.veth_mtu).toBe("1400");
        await bench.kubectl("wait", "--for=condition=Established", "crd/ippools.crd.projectcalico.org");
        expect(
          await bench.on(
            host.address,
            `kubectl --kubeconfig /etc/kubernetes/super-admin.conf diff --server-side --field-manager=slipway -f /etc/kubernetes/slipway/calico.upstream.yaml`,
          ),
        ).toBe("");
      });
    }
  });
}
