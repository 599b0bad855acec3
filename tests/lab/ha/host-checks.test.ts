import { Bench } from "../../support/bench";
import { needing } from "../../support/needs";
import { refused, succeed } from "../../support/project";

const HOSTS = { a: "10.8.0.11", b: "10.8.0.12", c: "10.8.0.13" };

needing("root")("preview of hosts as they really are", () => {
  let bench, layers;
  const preview = () => bench.pulumi("preview");

  beforeAll(async () => {
    bench = await Bench.open();
    await bench.makeHosts(HOSTS);
    await bench.install(HOSTS.a, "iproute2");
    const hosts = Object.entries(HOSTS).map(([name, address]) => [
      name,
      { address, roles: ["control-plane", "worker"] },
    ]);
    layers = [
      bench.accessTo(HOSTS.a),
      { "slipway:hosts": Object.fromEntries(hosts), "slipway:kubernetes": { version: "1.34.3" } },
    ];
  });
  beforeEach(() => bench.stack("checks", ...layers));
  afterAll(() => bench.close());

  test("~/.ssh/config gives the name, user, jump host and a key with a passphrase", async () => {
    await succeed(bench.run(["ssh-keygen", "-q", "-t", "ecdsa", "-N", "open sesame", "-f", bench.path("locked")]));
    const account = await succeed(
      bench.slipway("init-node", "--user", "first.last", "--key", bench.path("locked.pub")),
    );
    await bench.on(HOSTS.c, "umask 337; echo 'Defaults requiretty' >/etc/sudoers.d/hardening");
    for (const address of [HOSTS.a, HOSTS.c]) await bench.on(address, account);
    bench.write(
      "home/.ssh/config",
      `Host third\n  HostName ${HOSTS.c}\n  ProxyJump gate\nHost gate\n  HostName ${HOSTS.a}\n` +
        `Host third gate\n  User first.last\n  IdentityFile ${bench.path("locked")}\n`,
    );
    bench.configure((config) => {
      const { "slipway:ssh": ssh, ...rest } = config;
      const { a, b, c } = config["slipway:hosts"];
      const hosts = {
        a: { ...a, ssh },
        b: { ...b, ssh },
        c: { ...c, ssh: { address: "third", passphrase: "open sesame" } },
      };
      return { ...rest, "slipway:hosts": hosts };
    });
    await succeed(preview());
    const [user, from] = (await succeed(bench.slipway("ssh", "c", "--", "echo $USER $SSH_CLIENT"))).split(" ");
    expect([user, from]).toEqual(["first.last", HOSTS.a]);
    expect((await bench.slipway("ssh", "c", "exit 7")).code).toBe(7);
  });

  test("a wrong host key, a rejected login and a dead host are told apart", async () => {
    await succeed(bench.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", bench.path("stranger")]));
    const known = bench.write(
      "home/.ssh/known_hosts",
      `${HOSTS.a} ${await succeed(bench.run(["cat", "stranger.pub"]))}\n`,
    );
    bench.configure({ "slipway:hosts": { b: { ssh: { privateKeyFile: "stranger" } }, c: { ssh: { port: 2200 } } } });
    const logins = () => bench.on(HOSTS.a, "journalctl -u ssh | grep -c -E 'Accepted|Failed|authenticating' || true");
    const before = await logins();
    const said = await refused(preview());
    await bench.run(["rm", known]);
    expect(said).toContain(`a: ${HOSTS.a}:22 shows the host key`);
    expect(said).toContain(`b: ${HOSTS.b}:22 rejected the login of root`);
    expect(said).toContain(`c: ${HOSTS.c}:2200 does not answer`);
    expect(await logins()).toBe(before);
  });

  test("an address that the host does not have, and an old system, are refused", async () => {
    bench.configure({ "slipway:hosts": { b: { address: "10.8.0.99", ssh: { address: HOSTS.b } } } });
    await bench.on(HOSTS.c, `sed -i --follow-symlinks 's/^VERSION_ID=.*/VERSION_ID="11"/' /etc/os-release`);
    const said = await refused(preview());
    await bench.on(HOSTS.c, `sed -i --follow-symlinks 's/^VERSION_ID=.*/VERSION_ID="12"/' /etc/os-release`);
    expect(said).toContain(`b: it does not have the address 10.8.0.99, only ${HOSTS.b}`);
    expect(said).toContain("c: it runs debian 11, which is too old");
  });

  test("one preview names five faults on three hosts, and changes nothing", async () => {
    await bench.on(
      HOSTS.a,
      "ip route add 10.244.5.0/24 dev eth0; systemd-run /usr/sbin/sshd -D -p 6443 -o PidFile=none; sleep 1",
    );
    await bench.on(HOSTS.b, "mkdir -p /etc/kubernetes/manifests; touch /etc/kubernetes/manifests/etcd.yaml");
    await bench.on(HOSTS.c, `echo ${await bench.on(HOSTS.b, "cat /etc/machine-id")} >/etc/machine-id`);
    await bench.on(
      HOSTS.c,
      "printf '[Service]\\nExecStart=/bin/true\\n' >/etc/systemd/system/docker.service; systemctl daemon-reload",
    );
    const state = () => Promise.all(Object.values(HOSTS).map((address) => bench.survey(address, "%p %s %m %C@")));
    const before = await state();
    const said = await refused(preview());
    expect(said).toContain("Slipway found 5 problems");
    expect(said).toContain("a: port 6443/tcp is in use by sshd");
    expect(said).toContain("a: its route 10.244.5.0/24 on eth0 overlaps podSubnet 10.244.0.0/16");
    expect(said).toContain("b: it holds another cluster's leftovers: /etc/kubernetes/manifests");
    expect(said).toContain("c: it has the machine ID of b");
    expect(said).toContain("c: Docker depends on the containerd");
    await refused(bench.up());
    expect(await state()).toEqual(before);
  });
});
