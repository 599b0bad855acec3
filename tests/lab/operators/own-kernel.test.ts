import { join } from "node:path";
import { labVersionsFor } from "../../../lab/supply/versions";
import { eventually, gatewayOf } from "../../support/bench";
import { failedUp } from "../../support/edits";
import { GuestBench, NEWEST } from "../../support/guests";
import { ROOT, needing } from "../../support/needs";
import { configOf, succeed } from "../../support/project";

const HOST = "10.8.0.11";

/** Answers each request with this machine's time. */
const TIME_SERVER = `require("dgram").createSocket("udp4").on("message", function (ask, from) {
  const [answer, now] = [Buffer.alloc(48), (BigInt(Date.now() + 2208988800000) << 32n) / 1000n];
  answer.set([0x24, 2, 6, 0xf6]);
  ask.copy(answer, 24, 40, 48);
  for (const offset of [16, 32, 40]) answer.writeBigUInt64BE(now, offset);
  this.send(answer, from.port, from.address);
}).bind(123, () => console.log("up"))`;

needing("root")("the example for Longhorn, a sysctl and a time server, on a guest", () => {
  let bench, original;
  const on = (script) => bench.on(HOST, script);
  const state = () =>
    on("sysctl -n vm.max_map_count; ls /sys/module | grep -xE 'iscsi_tcp|dm_crypt|nfs' | xargs || true");

  async function expectReady() {
    expect(await state()).toBe("262145\ndm_crypt iscsi_tcp nfs");
    await on(
      "systemctl is-active iscsid; command -v iscsiadm; command -v mount.nfs4; command -v cryptsetup; command -v dmsetup",
    );
    await eventually(async () => expect(await on("chronyc -n sources")).toContain(`^* ${gatewayOf(HOST)}`), 180);
  }

  beforeAll(async () => {
    bench = await GuestBench.open([labVersionsFor(NEWEST)]);
    await bench.makeGuests({ solo: HOST });
    await bench.serve(["node", "-e", TIME_SERVER]);
    const example = configOf(join(ROOT, "examples/longhorn-hosts.yaml"))["slipway:host"];
    await bench.stack("vm", bench.accessToGuests(HOST), {
      "slipway:hosts": { solo: { address: HOST, roles: ["control-plane", "worker"] } },
      "slipway:kubernetes": { version: NEWEST },
      "slipway:host": { ...example, sysctls: { "vm.max_map_count": 262145 }, ntpServers: gatewayOf(HOST) },
    });
    original = await state();
  });
  afterAll(() => bench.close());

  test("a first run makes it ready, and chrony takes the place of systemd-timesyncd", async () => {
    await on("apt-get -qq update && apt-get -qq --yes install systemd-timesyncd");
    await succeed(bench.up());
    await expectReady();
    await bench.expectNoChanges();
  });

  test("it is still ready after a reboot", async () => {
    await succeed(bench.slipway("reboot"));
    await expectReady();
    await bench.expectNoChanges();
  });

  test("a module that does not exist is refused, and one that was unloaded is loaded again", async () => {
    expect(await failedUp(bench, { "slipway:host": { modules: "no_such" } })).toContain(
      "cannot load the module no_such",
    );
    await on("modprobe --remove dm_crypt");
    expect(await succeed(bench.up())).toContain("the module dm_crypt is not loaded");
    await expectReady();
  });

  test("it all goes with its key", async () => {
    bench.configure({ "slipway:host": undefined });
    await succeed(bench.up());
    expect(await state()).toBe(original);
    await on(`! command -v iscsiadm && ! command -v mount.nfs4 && ! grep ${gatewayOf(HOST)} /etc/chrony/chrony.conf`);
    expect(await on("chronyc -n sources")).not.toContain(gatewayOf(HOST));
    await bench.expectNoChanges();
  });
});
