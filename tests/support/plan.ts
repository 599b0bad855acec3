/** Compares what a plan names with what a run restarts, by systemd's and the static pods' own start times. */
import { onMachine } from "./bench";

const LEADERS = ["kube-controller-manager", "kube-scheduler"];

/** Timers start the one-shot units that are left out here. */
const STARTS = `
for unit in etcd containerd kubelet kube-{proxy,apiserver,controller-manager,scheduler} flanneld slipway-{kernel,haproxy,keepalived}; do
  if systemctl is-active --quiet $unit; then echo $unit $(systemctl show -p InactiveExitTimestampMonotonic --value $unit); fi
done
for pod in /var/log/pods/kube-system_kube-{apiserver,controller-manager,scheduler}-*/*; do
  if pid=$(pgrep -of "^\${pod##*/} "); then echo \${pod##*/} $(cut -d' ' -f22 /proc/$pid/stat); fi
done`;

async function startsOn(machines) {
  const ofHosts = Object.entries(machines).map(async ([host, machine]) =>
    (await onMachine(machine, STARTS))
      .split("\n")
      .filter(Boolean)
      .map((line) => [`${host} ${line.split(" ")[0]}`, line]),
  );
  return new Map((await Promise.all(ofHosts)).flat());
}

export async function planOf(project) {
  const { code, stdout, said } = await project.slipway("plan", "--json");
  if (stdout === "") throw new Error(said);
  const plan = JSON.parse(stdout);
  expect(code).toBe({ "no-changes": 0, refused: 1, changes: 2 }[plan.outcome]);
  return plan;
}

/** Each as "HOST UNIT". */
export const named = ({ actions }, ...verbs) =>
  actions
    .flatMap(({ action, host, unit }) => (verbs.includes(action) && host ? `${host} ${unit ?? ""}`.trim() : []))
    .sort();

/** Call it before the run. It gives a check for after the run, which gives the units that restarted. */
export async function watchRestarts(machines) {
  const before = await startsOn(machines);
  const leasesLost = (host) =>
    onMachine(
      machines[host],
      `{ journalctl --quiet -u ${LEADERS.join(" -u ")}; cat /var/log/pods/kube-system_kube-*/*/*.log; } 2>/dev/null | grep -ci 'leaderelection lost' || true`,
    );
  const lostBefore = Object.fromEntries(
    await Promise.all(Object.keys(machines).map(async (host) => [host, await leasesLost(host)])),
  );
  return async (plan) => {
    const [after, planned] = [await startsOn(machines), named(plan, "restart", "start")];
    const restarted = [];
    for (const [key, start] of after) {
      const [host, unit] = key.split(" ");
      if (before.get(key) === start) continue;
      // The plan says in a note that these two end by themselves when their API server is away for long.
      const mayLoseLease =
        LEADERS.includes(unit) && !planned.includes(key) && planned.includes(`${host} kube-apiserver`);
      if (mayLoseLease && (await leasesLost(host)) !== lostBefore[host])
        process.stderr.write(`    ${key} lost its lease\n`);
      else restarted.push(key);
    }
    expect(restarted.sort()).toEqual(planned);
    const stopped = [...before.keys()].filter((key) => !after.has(key) && !LEADERS.includes(key.split(" ")[1]));
    // A role that is removed takes its units along.
    const keepsRoles = (key) => !named(plan, "remove").some((each) => each.split(" ")[0] === key.split(" ")[0]);
    expect(stopped.filter(keepsRoles).sort()).toEqual(named(plan, "stop").filter(keepsRoles));
    return restarted;
  };
}
