import { rmSync } from "node:fs";
import { mirrorSettings } from "../../../lab/mirror";
import { eventually } from "../../support/bench";
import { needing } from "../../support/needs";
import { BASTION, DOMAIN, startWorld, withCoreOs } from "../../support/openshift";
import { installInputs } from "../../support/openshift/first-boot";
import { refused, succeed } from "../../support/project";
import { STACK, openProxmox } from "../../support/proxmox";
import { GIB } from "../../support/proxmox/double";
import { expectNoSecrets, textUnder } from "../../support/secrets";

const [BALANCER, BOOTSTRAP, NODE] = [5, 10, 21].map((number) => `192.168.101.${number}`);
const OPENSHIFT = { distribution: "okd", version: "4.20.0-okd-scos.8", name: "lab", baseDomain: "example.internal" };
const TOKEN = "it's $(a) secret 4711";
const MANIFESTS = `\uFEFFapiVersion: v1\r\nkind: Namespace\r\nmetadata: { name: own }\r\n---\r
apiVersion: v1\r\nkind: Secret\r\nmetadata: { name: own, namespace: own }\r\nstringData:\r\n  token: ${TOKEN}\r\n`;

const listen = (port, ...servers) =>
  [`listen p${port}`, `bind :${port}`, ...servers.map((each) => `server ${each} ${each}:${port} check inter 1s`)].join(
    "\n  ",
  );
const HAPROXY = [
  "defaults\n  mode tcp\n  option redispatch 1\n  timeout connect 2s\n  timeout client 1h\n  timeout server 1h",
  ...[listen(6443, BOOTSTRAP, NODE), listen(22623, BOOTSTRAP, NODE), listen(443, NODE)],
].join("\n");

needing("root", "../shared")("a single node on Proxmox, from an ISO, behind the user's own balancer", () => {
  let bench, pve;
  const onBastion = (script) => bench.on(BASTION, script);

  beforeAll(async () => {
    ({ bench, pve } = await openProxmox());
    Object.assign(pve, {
      power: withCoreOs(bench, pve.power),
      nodes: { pve: { status: "online", maxcpu: 32, maxmem: 256 * GIB } },
    });
    pve.stores["local-lvm"].avail = 4000 * GIB;
    await bench.makeHosts({ balancer: BALANCER });
    await Promise.all([bench.install(BALANCER, "haproxy"), startWorld(bench, OPENSHIFT)]);
    await bench.on(BALANCER, `echo '${HAPROXY}' >/etc/haproxy/haproxy.cfg; systemctl restart haproxy`);
    bench.write("extra/own.yaml", MANIFESTS);
    await bench.stack("single", {
      "slipway:ssh": { user: "ops" },
      "slipway:network": { subnet: "192.168.101.0/24", gateway: "192.168.101.1", dns: ["192.168.101.1"] },
      "slipway:machines": STACK["slipway:machines"],
      "slipway:hosts": {
        bastion: { address: BASTION, roles: "bastion" },
        bootstrap: { address: BOOTSTRAP, roles: "bootstrap" },
        node: { address: NODE, roles: "control-plane", vm: { cores: 8, diskGiB: 120 } },
      },
      "slipway:openshift": {
        ...{ ...OPENSHIFT, boot: "iso", balancer: { api: BALANCER }, timeoutMinutes: 1 },
        ...{ manifests: "extra", ntpServers: ["ntp.example.internal", "192.168.101.1"] },
      },
      "slipway:downloads": mirrorSettings("http://192.168.101.1:8800")["slipway:downloads"],
    });
  });
  afterAll(() => bench.close());

  test("a bootstrap that stalls says how far each machine got, and leaves the logs", async () => {
    bench.write("hold", "");
    const said = await refused(bench.up());
    expect(said).toMatch(
      /Gave up waiting for bootstrap.*\s+bootstrap runs an API server\s+node has asked the bastion for nothing/,
    );
    expect(said).toContain("The machines' logs are in /var/lib/slipway/log-bundle.tar.gz on bastion.");
    expect(await onBastion("tar -xOf /var/lib/slipway/log-bundle.tar.gz")).toMatch(`bootstrap.${DOMAIN}: `);
    expect(await onBastion("grep -rl 'PRIVATE KEY' /var/lib/slipway/work || true")).toBe("");
  });

  test("the installer was given one control plane, chrony and the user's manifests", () => {
    const [config, scheduler, master, worker, ...own] = installInputs(bench.path("bootstrap.ign"));
    expect([config.controlPlane.replicas, scheduler.spec.mastersSchedulable]).toEqual([1, true]);
    for (const [role, { metadata, spec }] of Object.entries({ master, worker })) {
      expect(metadata.labels).toEqual({ "machineconfiguration.openshift.io/role": role });
      expect(atob(spec.config.storage.files[0].contents.source.split(",")[1])).toMatch(
        /^server ntp.example.internal iburst\nserver 192.168.101.1 iburst\n/,
      );
    }
    expect(own).toMatchObject([{ kind: "Namespace" }, { kind: "Secret", stringData: { token: TOKEN } }]);
    expectNoSecrets(textUnder(bench.place.path("state")) + bench.transcript, [TOKEN]);
  });

  test("the next run ends the install, with no HAProxy or DHCP on the bastion", async () => {
    rmSync(bench.path("hold"));
    bench.configure({ "slipway:openshift": { timeoutMinutes: 5 } });
    expect(await succeed(bench.up())).toContain(`Take bootstrap (${BOOTSTRAP}) out of your balancer`);
    expect(await bench.readyNodes()).toEqual([`node.${DOMAIN}`]);
    expect(pve.named("bootstrap").status).toBe("stopped");
    expect(await onBastion("ss -Hlntu")).not.toMatch(/:(6443|22623|443|80|67|69) /);
    for (const name of ["api", "api-int", "console.apps"])
      expect(await onBastion(`dig +short @${BASTION} ${name}.${DOMAIN}`)).toBe(BALANCER);
    await eventually(async () => expect(await onBastion(`cat </dev/tcp/${BALANCER}/443`)).toBe(`node.${DOMAIN}`));
    expect(await succeed(bench.slipway("status"))).toContain("The cluster is healthy.");
    await bench.expectNoChanges();
  });

  test("destroy removes every VM", async () => {
    await succeed(bench.destroy());
    expect(pve.vms.size).toBe(0);
  });
});
