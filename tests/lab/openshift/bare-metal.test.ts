import { mirrorSettings } from "../../../lab/mirror";
import { Bench, eventually } from "../../support/bench";
import { needing } from "../../support/needs";
import { BASTION, DOMAIN, startWorld } from "../../support/openshift";
import { refused, succeed } from "../../support/project";

const DNS = "192.168.101.53";
const OPENSHIFT = {
  distribution: "okd",
  version: "4.9.0-0.okd-2022-02-12-140851",
  name: "lab",
  baseDomain: "example.internal",
};
const MACHINES = { boot: 10, m1: 21, m2: 22, m3: 23 };
const entryOf = ([name, number]) => [
  name,
  {
    address: `192.168.101.${number}`,
    roles: name === "boot" ? "bootstrap" : "master",
    macAddress: `02:00:00:00:00:${number}`,
    installDisk: "/dev/nvme0n1",
  },
];

needing("root", "../shared")("a compact OKD cluster on bare metal, with the site's own DNS and with ISOs", () => {
  let bench, pristine;
  const onBastion = (script) => bench.on(BASTION, script);
  const workerSum = () => onBastion("sha256sum /var/www/slipway/private/worker.ign");

  async function serveRecords(...more) {
    const records = [
      `--address=/api.${DOMAIN}/api-int.${DOMAIN}/apps.${DOMAIN}/${BASTION}`,
      `--local=/${DOMAIN}/in-addr.arpa/`,
      ...more,
    ];
    await bench.on(
      DNS,
      `systemctl stop names || true; systemd-run --unit names dnsmasq -k --no-resolv --no-hosts ${records.join(" ")}`,
    );
  }

  /** No machine ever boots here, so a run is ended once it waits for them. */
  async function upUntilWaiting() {
    const { child, result, done } = bench.launch(["pulumi", "up", "--yes", "--skip-preview", "--non-interactive"], {
      detached: true,
    });
    await Promise.race([
      eventually(() => expect(result.said).toContain("cluster-bootstrap creating"), 300),
      succeed(done),
    ]);
    process.kill(-child.pid, "SIGKILL");
    await done;
    await succeed(bench.pulumi("cancel", "--yes"));
  }

  beforeAll(async () => {
    bench = await Bench.open();
    await bench.makeHosts({ bastion: BASTION, dns: DNS });
    await Promise.all([bench.install(DNS, "dnsmasq-base"), startWorld(bench, OPENSHIFT)]);
    await bench.stack("metal", {
      "slipway:ssh": { privateKeyFile: bench.place.path("key") },
      "slipway:network": { subnet: "192.168.101.0/24", gateway: "192.168.101.1", dns: [DNS] },
      "slipway:hosts": {
        bastion: { address: BASTION, roles: "bastion" },
        ...Object.fromEntries(Object.entries(MACHINES).map(entryOf)),
      },
      "slipway:openshift": { ...OPENSHIFT, boot: "iso", bastion: { dns: false, dhcp: false } },
      "slipway:downloads": mirrorSettings("http://192.168.101.1:8800")["slipway:downloads"],
    });
    pristine = await onBastion("ls /usr/local/bin /etc/systemd/system/*.service");
  });
  afterAll(() => bench.close());

  test("missing and wrong records are all named before any Ignition file is made", async () => {
    await serveRecords(`--host-record=m1.${DOMAIN},192.168.101.99`, `--address=/m2.${DOMAIN}/192.168.101.22`);
    const said = await refused(bench.up());
    expect(said).toContain(`answers m1.${DOMAIN} with 192.168.101.99, not with 192.168.101.21`);
    expect(said).toContain(`answers 192.168.101.22 with nothing, not with m2.${DOMAIN}.`);
    await onBastion("test ! -e /var/lib/slipway/install && ! pgrep dnsmasq");
  });

  test("each machine gets an ISO for BIOS and UEFI, with its own address and disk", async () => {
    await serveRecords(
      ...Object.entries(MACHINES).map(([name, number]) => `--host-record=${name}.${DOMAIN},192.168.101.${number}`),
    );
    await upUntilWaiting();
    const said = await onBastion(`cd /tmp; curl -fsO ${BASTION}:8080/iso/m2.iso
      xorriso -osirrox on -indev m2.iso -report_el_torito plain -extract /boot/grub/grub.cfg grub.cfg 2>&1; cat grub.cfg`);
    expect(said).toMatch(/boot img .* BIOS[^]*boot img .* UEFI/);
    expect(said).toContain(
      `ip=192.168.101.22::192.168.101.1:255.255.255.0:m2.${DOMAIN}:02-00-00-00-00-22:none nameserver=${DNS}`,
    );
    expect(said).toContain(
      `coreos.inst.install_dev=/dev/nvme0n1 coreos.inst.ignition_url=http://${BASTION}:8080/ignition/m2-`,
    );
    const config = await onBastion(
      "jq -r .storage.files[0].contents.source /var/www/slipway/private/bootstrap.ign | cut -d, -f2 | base64 -d",
    );
    expect(config).toContain("mastersSchedulable: true");
  });

  test("Ignition files that expired before anything booted are made again", async () => {
    const before = await workerSum();
    await onBastion("touch -d '25 hours ago' /var/lib/slipway/install/settings.json");
    await upUntilWaiting();
    expect(await workerSum()).not.toBe(before);
  });

  test("destroy wipes the bastion", async () => {
    await succeed(bench.destroy());
    expect(await onBastion("ls /usr/local/bin /etc/systemd/system/*.service")).toBe(pristine);
    await onBastion(
      "test ! -e /var/www/slipway -a ! -e /etc/slipway -a ! -e /var/lib/slipway && ! pgrep 'haproxy|apache2'",
    );
  });
});
