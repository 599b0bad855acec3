import { readFileSync } from "node:fs";
import { quote } from "../../../core/inspect/shell";
import { Bench, IMAGE, eventually, webPod } from "../../support/bench";
import { needing, shared } from "../../support/needs";
import { SLIPWAY, configOf, refused, succeed } from "../../support/project";
import { HOST_SECRETS, expectNoSecrets, textUnder } from "../../support/secrets";

const GATE = "10.9.0.5";
/** Logins arrive on one card, and the cluster uses the other. */
const NODES = { "Node-A.Example.COM": ["10.9.0.11", "10.19.0.11"], "node-b": ["10.9.0.12", "10.19.0.12"] };
const [[A], [B]] = Object.values(NODES);
const REGISTRY = `${GATE}:5000`;
const REGISTRY_PASSWORD = 'pull "me" \\ $now';
const REGISTRY_BCRYPT = "$2b$05$qgTYirmcKqpzb2A5/865YeECBaNUe8sWj9IC5ESQs5hq1HjmaXXMK";
const PROXY_PASSWORD = "through-the-proxy";

needing("root", "../shared")("awkward hosts behind a jump host", () => {
  let bench, login;

  async function makeAwkward([address, second]) {
    const port = `x${bench.machine(address).port}`;
    const pid = await bench.pidOf(address);
    await succeed(
      bench.run([
        ...["bash", "-ec"],
        `ip link add ${port} type veth peer name eth1 netns ${pid}; ip link set ${port} master inner up
        nsenter -t ${pid} -n ip address add ${second}/24 dev eth1; nsenter -t ${pid} -n ip link set eth1 up`,
      ]),
    );
    await bench.on(
      address,
      `useradd -m -s /bin/bash -G sudo ${login.user}; echo ${quote(`${login.user}:${login.password}`)} | chpasswd
      echo 'Authorised use only. @slipway cpus 0' >/etc/banner
      printf 'Port ${login.port}\\nBanner /etc/banner\\nAllowUsers *@${GATE}\\n' >/etc/ssh/sshd_config.d/hardening.conf
      sed -i '1i echo "Welcome!"; printf "no newline"; echo noise >&2; umask 077' /home/${login.user}/.bashrc
      echo 'Defaults umask=0077, umask_override, lecture=always' >/etc/sudoers.d/hardening
      mount -t tmpfs -o noexec,nosuid tmpfs /tmp
      echo 'nameserver 127.0.0.53' >/etc/resolv.conf
      systemctl restart ssh`,
    );
  }

  async function setUpGate() {
    await bench.install(GATE, "docker-registry tinyproxy-bin openssl");
    await bench.on(
      GATE,
      `mkdir -p /srv/tls; cd /srv/tls
      new() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "$@" 2>/dev/null; }
      new -subj /CN=private-ca -keyout ca.key -out ca.crt
      new -subj /CN=registry -keyout key -out crt -CA ca.crt -CAkey ca.key -addext subjectAltName=IP:${GATE}
      echo ${quote(`puller:${REGISTRY_BCRYPT}`)} >htpasswd; chmod a+r *
      cat >/etc/docker/registry/config.yml <<EOF
version: 0.1
storage: { filesystem: { rootdirectory: /var/lib/docker-registry } }
http: { addr: ":5000", tls: { certificate: /srv/tls/crt, key: /srv/tls/key } }
auth: { htpasswd: { realm: private, path: /srv/tls/htpasswd } }
proxy: { remoteurl: "http://10.9.0.1:8700" }
EOF
      systemctl restart docker-registry
      printf 'Port 3128\\nBasicAuth me ${PROXY_PASSWORD}\\nLogLevel Connect\\n' >/etc/tinyproxy.conf
      systemd-run --unit proxy tinyproxy -d -c /etc/tinyproxy.conf`,
    );
  }

  beforeAll(async () => {
    login = configOf(shared("stacks/good/offline-single-node.yaml"))["slipway:ssh"];
    bench = await Bench.open();
    await bench.makeHosts({ gate: GATE });
    await bench.makeHosts({ "Node-A.Example.COM": A, "node-b": B }, { dataDir: "/data" });
    await succeed(bench.run(["ip", "link", "add", "inner", "up", "type", "bridge"]));
    await Promise.all([setUpGate(), bench.install(A, "firewalld netbase"), bench.install(B, "ufw")]);
    await Promise.all(Object.values(NODES).map(makeAwkward));
    await bench.on(A, `systemctl start firewalld; firewall-cmd --add-port=${login.port}/tcp`);
    await bench.on(B, `sed -i 's|^IPT_SYSCTL=.*||' /etc/default/ufw; ufw allow ${login.port}/tcp; ufw --force enable`);

    const hosts = Object.entries(NODES).map(([name, [way, address]], index) => [
      name,
      { address, roles: index === 0 ? ["control-plane", "worker"] : "worker", dataDir: "/data", ssh: { address: way } },
    ]);
    const { "slipway:ssh": key, ...mirror } = bench.accessTo(GATE);
    const registry = {
      ca: await bench.on(GATE, "cat /srv/tls/ca.crt"),
      username: "puller",
      password: REGISTRY_PASSWORD,
    };
    await bench.stack("awkward", mirror, {
      "slipway:ssh": { ...login, sudoPassword: login.password, jump: { address: GATE, ...key } },
      "slipway:hosts": Object.fromEntries(hosts),
      "slipway:kubernetes": { version: "1.34.3", flannel: { backend: "host-gw" }, kubeProxy: { mode: "nftables" } },
      "slipway:downloads": { proxy: `http://me:${PROXY_PASSWORD}@${GATE}:3128`, noProxy: [GATE] },
      "slipway:containerd": { registries: { [REGISTRY]: registry } },
    });
  });
  afterAll(() => bench.close());

  test("a wrong sudo password is refused at preview", async () => {
    bench.configure({ "slipway:ssh": { sudoPassword: "not-the-sudo-password" } });
    const said = await refused(bench.pulumi("preview"));
    bench.configure({ "slipway:ssh": { sudoPassword: login.password } });
    expect(said).toContain(`node-b: ${login.user} cannot run commands as root`);
  });

  test("installs past a held package lock, and passes verify", async () => {
    const hold =
      "import fcntl, time; file = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(file, fcntl.LOCK_EX); time.sleep(999)";
    await bench.on(B, `! command -v haproxy; systemd-run --unit upgrades python3 -c ${quote(hold)}`);
    const pending = bench.up();
    await eventually(() => bench.on(B, "pgrep -f 'apt-get.* install' && sleep 5 && pgrep -f 'apt-get.* install'"));
    await bench.on(B, "systemctl stop upgrades");
    await succeed(pending);
    await bench.verify();
    await bench.expectNoChanges();
  });

  test("uses the second card, the data directory and the proxy, with both firewalls on", async () => {
    const nodes = await bench.on(A, "kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes -o wide");
    expect(nodes).toMatch(/node-a\.example\.com +Ready .* 10\.19\.0\.11 /);
    expect(await bench.on(A, "ip route")).toMatch(/10\.244\.\d\.0\/24 via 10\.19\.0\.12 dev eth1/);
    expect(await bench.on(A, "ls /data")).toBe("containerd\netcd");
    expect(await bench.on(GATE, "journalctl -u proxy")).toMatch(/GET .*kubelet[^]*GET .*\/v2\/pause/);
    expect(await bench.on(A, "firewall-cmd --state")).toBe("running");
    expect(await bench.on(B, "ufw status")).toContain("Status: active");
  });

  test("ssh and a merged kubeconfig work through the jump host", async () => {
    expect(await succeed(bench.slipway("ssh", "node-b", "hostname"))).toMatch(/node-b$/);
    const own =
      "# mine\napiVersion: v1\nkind: Config\nclusters: [{ name: other, cluster: { server: 'https://other' } }]\n";
    bench.env.KUBECONFIG = bench.write("home/.kube/config", own);
    await succeed(bench.slipway("kubeconfig", "--merge"));
    expect(readFileSync(bench.env.KUBECONFIG, "utf8")).toMatch(/# mine[^]*https:\/\/other/);
    await bench.serve(["node", SLIPWAY, "tunnel"]);
    expect(await bench.readyNodes()).toEqual(["node-a.example.com", "node-b"]);
  });

  test("a pod pulls from a registry that needs a password and a private CA", async () => {
    const manifest = `https://${REGISTRY}/v2/pause/manifests/3.10.1`;
    expect(await bench.on(B, `curl -s ${manifest} || echo $?`)).toBe("60");
    expect(await bench.on(B, `curl -sk -o /dev/null -w '%{http_code}' ${manifest}`)).toBe("401");
    await succeed(bench.apply(webPod("private", {}, IMAGE.replace("registry.k8s.io", REGISTRY))));
    await bench.kubectl("wait", "--for=condition=Ready", "pod/private", "--timeout=90s");
  });

  test("no password reaches Pulumi's output, its plain state or the hosts' logs", async () => {
    const secrets = [login.password, REGISTRY_PASSWORD, PROXY_PASSWORD, "not-the-sudo-password"];
    const logs = await bench.on(A, "journalctl --no-pager");
    const state = textUnder(bench.place.path("state"));
    expectNoSecrets(bench.transcript + state + logs, [...secrets, ...(await bench.on(A, HOST_SECRETS)).split("\n")]);
  });

  test("destroy takes back its firewall rules, and leaves the user's", async () => {
    await succeed(bench.destroy());
    expect(await bench.on(A, "firewall-cmd --list-ports; firewall-cmd --zone trusted --list-sources")).toBe(
      `${login.port}/tcp`,
    );
    expect((await bench.on(B, "ufw show added")).split("\n").slice(1)).toEqual([`ufw allow ${login.port}/tcp`]);
    expect(await bench.on(A, "ls -A /data")).toBe("");
  });
});
