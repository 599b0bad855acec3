import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Machine } from "../../../lab/machines";
import { Place } from "../../../lab/place";
import { living } from "../../../lab/processes";
import { Bench, eventually, onMachine, report, startTimes } from "../../support/bench";
import { ROOT, needing } from "../../support/needs";
import { attempt, changesIn, copyCheckout, launch, refused, succeed } from "../../support/project";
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
    // Until the caches are full, the lab also says what it builds.
    const filling =
      /^(Installing|Building|Taking|Downloading) .*\n|^ {2}(done in|\d+ s, still).*\n|^added \d+ packages.*\n/gm;
    expect(`\n${said}`.replace(filling, "").split("\n").length).toBeLessThanOrEqual(40);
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

  test("plans a flag, a kubelet setting and a new worker as the README shows it", async () => {
    const file = join(clone, "Pulumi.dev.yaml");
    const before = readFileSync(file, "utf8");
    const settings = "$&\n    apiServer: { eventTtl: 2h }\n    kubelet: { config: { maxPods: 150 } }";
    writeFileSync(file, before.replace("count: 2", "count: 3").replace(/version: .*/, settings));
    const { code, stdout } = await here("npx", "slipway", "plan");
    writeFileSync(file, before);
    expect(code).toBe(2);
    expect(stdout.trim().split("\n").length).toBeLessThanOrEqual(12);
    expect(readFileSync(join(ROOT, "README.md"), "utf8")).toContain(`\`\`\`text\n${stdout}\`\`\``);
  });

  test("stops at drift that came after the plan, then names it, and repairs only that", async () => {
    const before = await allStartTimes();
    await onMachine(worker1, "echo '# edited' >>/etc/systemd/system/kube-proxy.service");
    const env = { ...process.env, SLIPWAY_LAB: place.id };
    const asking = launch(["script", "--quiet", "--return", "--command", "npx slipway up", "/dev/null"], {
      cwd: clone,
      env,
      input: null,
    });
    await eventually(() => expect(asking.result.said).toContain("Type yes"));
    await onMachine(worker2, "systemctl stop kubelet");
    asking.child.stdin.write("yes\n");
    expect(await refused(asking.done)).toMatch(
      /would now also do this:\s+1 +worker-2 +restart kubelet .*\s+No host was touched/,
    );
    expect(await onMachine(worker1, "cat /etc/systemd/system/kube-proxy.service")).toContain("edited");

    const said = await up();
    expect(said).toMatch(/worker-1 +restart kube-proxy +\/etc\/systemd\/system\/kube-proxy.service was changed/);
    expect(said).toMatch(/worker-2 +restart kubelet +kubelet.service is not running/);
    expect(changesIn(said)).toEqual(["updated cluster-worker-1-node", "updated cluster-worker-2-node"]);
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
