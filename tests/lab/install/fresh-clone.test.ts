import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Machine } from "../../../lab/machines";
import { Place } from "../../../lab/place";
import { living } from "../../../lab/processes";
import { Bench, eventually, onMachine, report, startTimes } from "../../support/bench";
import { ROOT, needing } from "../../support/needs";
import { attempt, changesIn, copyCheckout, succeed } from "../../support/project";
import { HOST_SECRETS, expectNoSecrets, textUnder } from "../../support/secrets";

needing("root")("npm start on a fresh clone", () => {
  const place = new Place(`clone-${process.pid}`);
  const [control, worker1, worker2] = ["10", "21", "22"].map((last) => new Machine(place, `10.77.0.${last}`));
  let clone;
  let transcript = "";
  const here = async (...command) => {
    const result = await attempt(command, { cwd: clone, env: { ...process.env, SLIPWAY_LAB: place.id } });
    transcript += result.said;
    return result;
  };
  const shell = (...command) => succeed(here("npx", "slipway", "lab", "shell", "--", ...command));
  const up = () => shell("pulumi", "up", "--yes", "--skip-preview");
  const allStartTimes = () => Promise.all([control, worker1, worker2].map(startTimes));
  const readyCount = async () => (await shell("kubectl", "get", "nodes")).match(/ Ready /g)?.length;
  const sharedSettings = () =>
    [
      "vm/overcommit_memory",
      "kernel/panic",
      "kernel/panic_on_oops",
      "fs/file-max",
      "fs/inotify/max_user_instances",
      "net/ipv4/ip_forward",
    ].map((name) => readFileSync(`/proc/sys/${name}`, "utf8"));
  const settingsBefore = sharedSettings();

  async function expectNothingLeft() {
    const cgroups = await succeed(attempt(["find", "/sys/fs/cgroup", "-name", `slipway-${place.id}-*`]));
    expect(cgroups).toBe("");
    expect(readFileSync("/proc/self/mountinfo", "utf8")).not.toContain(place.id);
    await eventually(async () => {
      const found = await attempt(["bash", "-c", 'grep -ls -- "$0" /proc/[0-9]*/{cgroup,environ,mountinfo}', place.id]);
      expect(found.stdout).toBe("");
    }, 5);
    expect(place.network).toBeUndefined();
  }

  beforeAll(async () => {
    clone = mkdtempSync(join(tmpdir(), "slipway-clone-"));
    await copyCheckout(clone);
  });
  afterAll(async () => {
    await here("node", "bin/slipway.js", "lab", "down");
    rmSync(clone, { recursive: true });
  });

  test("ends with three Ready nodes and a passing verify", async () => {
    const began = Date.now();
    const said = await succeed(here("npm", "start"));
    report(`npm start took ${Math.round((Date.now() - began) / 1000)} s`);
    expect(said).toMatch(/ok +pod to pod, across nodes\nok +a Service\nok +DNS/);
    expect(await readyCount()).toBe(3);
    expect(readFileSync(join(clone, "Pulumi.dev.yaml"), "utf8")).toBe(
      readFileSync(join(ROOT, "Pulumi.dev.yaml"), "utf8"),
    );
    expect(sharedSettings()).toEqual(settingsBefore);
  });

  test("previews no change, and a second up restarts nothing", async () => {
    const before = await allStartTimes();
    await shell("pulumi", "preview", "--expect-no-changes");
    const began = Date.now();
    expect(changesIn(await up())).toEqual([]);
    report(`an unchanged up took ${Math.round((Date.now() - began) / 1000)} s`);
    expect(await allStartTimes()).toEqual(before);
  });

  test("names an edited unit and a stopped kubelet, and repairs only those", async () => {
    const before = await allStartTimes();
    await onMachine(worker1, "echo '# edited' >>/etc/systemd/system/kube-proxy.service");
    await onMachine(worker2, "systemctl stop kubelet");
    const preview = await shell("pulumi", "preview");
    expect(preview).toContain("worker-1: /etc/systemd/system/kube-proxy.service was changed");
    expect(preview).toContain("worker-2: kubelet.service is not running");

    expect(changesIn(await up())).toEqual(["updated cluster-worker-1-node", "updated cluster-worker-2-node"]);
    expect(await onMachine(worker1, "cat /etc/systemd/system/kube-proxy.service")).not.toContain("edited");
    const restarted = (await allStartTimes()).map((now, host) =>
      now.filter((entry) => !before[host].includes(entry)).map((entry) => entry.split(" ")[0]),
    );
    expect(restarted).toEqual([[], ["kube-proxy"], ["kubelet"]]);
    await shell("pulumi", "preview", "--expect-no-changes");
  });

  test("puts back an object that was deleted from the cluster", async () => {
    await shell("kubectl", "delete", "service", "kube-dns", "--namespace", "kube-system");
    const said = await up();
    expect(said).toContain("kube-dns differs in the cluster");
    expect(changesIn(said)).toEqual(["updated cluster-dns"]);
    await shell("kubectl", "get", "service", "kube-dns", "--namespace", "kube-system");
  });

  test("has rebooted hosts come back by themselves", async () => {
    const bootOf = (machine) => onMachine(machine, "cut -d' ' -f22 /proc/1/stat");
    for (const machine of [control, worker1]) {
      const boot = await bootOf(machine);
      await attempt(machine.exec("systemctl", "reboot"));
      await eventually(async () => expect(await bootOf(machine)).not.toBe(boot), 150);
    }
    await eventually(() => succeed(here("npx", "slipway", "verify")), 180);
    await shell("pulumi", "preview", "--expect-no-changes");
  });

  test("keeps keys and tokens out of Pulumi's output and plain state", async () => {
    const secrets = (await onMachine(control, HOST_SECRETS)).split("\n");
    expect(secrets.length).toBeGreaterThan(10);
    expectNoSecrets(transcript + textUnder(place.path("state")), secrets);
    expectNoSecrets(await onMachine(control, "journalctl --no-pager; cat /var/log/kubernetes/audit.log"), secrets);
  });

  test("does not collide with a second lab on the same addresses, which lab down clears after a crash", async () => {
    const other = await Bench.open();
    try {
      await other.makeHosts({ twin: control.address });
      expect(await other.on(control.address, "hostname")).toBe("twin");
      process.kill(living(other.place.path("mirror.pid")), "SIGKILL");
      process.kill(living(join(other.machine(control.address).folder, "supervisor.pid")), "SIGKILL");
      await succeed(attempt(["node", "bin/slipway.js", "lab", "down"], { cwd: clone, env: other.env }));
      expect(await succeed(attempt(["find", "/sys/fs/cgroup", "-name", `slipway-${other.place.id}-*`]))).toBe("");
      expect(existsSync(other.place.folder)).toBe(false);
    } finally {
      await other.close();
    }
    expect(await readyCount()).toBe(3);
  });

  test("leaves no process, mount, namespace or cgroup after destroy", async () => {
    await shell("pulumi", "destroy", "--yes");
    expect(readdirSync(place.path("machines"))).toEqual([]);
    await expectNothingLeft();
    expect(sharedSettings()).toEqual(settingsBefore);
  });
});
