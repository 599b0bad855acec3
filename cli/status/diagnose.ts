/** Asks the hosts for the cause of each finding, and for what no inspection sees: blocked ports and late snapshots. */
import pLimit from "p-limit";
import { messageOf, withRole, type Host } from "../../core/config";
import { HOSTS_AT_ONCE, withSessions } from "../../core/inspect/ssh";
import { factsOf } from "../../core/plan";
import type { Finding } from "../../core/plan/finding";
import { blockedPorts, probesOf } from "../../core/plan/probes";
import { scriptText } from "../../core/steps/scripts";
import { stateCopies } from "../../core/supply/stored-backups";
import { hostScript } from "../host-script";
import type { Look, Stack } from "../stack";

const SCRIPT = scriptText("units.sh") + scriptText("own-node.sh") + hostScript("pod-logs.sh", "status/diagnose.sh");

/** A snapshot and its upload take their time. */
const GRACE_SECONDS = 600;

/** Gives what a host printed after these words. */
type Answers = (host: string, kind: string, name: string) => string | undefined;

async function ask(
  { cluster }: Stack,
  { inspections, operation }: Look,
  findings: readonly Finding[],
): Promise<Answers> {
  const [limit, probes] = [pLimit(HOSTS_AT_ONCE), probesOf(cluster, inspections)];
  const said = await withSessions((sessions) => {
    const askHost = async ({ name, roles }: Host): Promise<[string, string]> => {
      const programs = new Set(findings.flatMap(({ where, program }) => (where === name && program) || []));
      const targets = probes.flatMap(({ from, target }) => (from === name ? target : []));
      const route = operation.routes[name];
      const hasQuestions = programs.size + targets.length > 0 || roles.includes("etcd");
      if (!route || !hasQuestions || !factsOf(inspections, name)) return [name, ""];
      const values = [name, [...programs].join(" "), targets.join(" ")];
      const outcome = await sessions
        .use(route, (session) => session.runScript(route, SCRIPT, values))
        .catch(() => undefined);
      return [name, outcome?.stdout ?? ""];
    };
    return Promise.all(cluster.hosts.map((host) => limit(askHost, host)));
  });
  const lines = new Map(said.map(([name, text]) => [name, text.split("\n")]));
  return (host, kind, name) => {
    const start = `@slipway ${kind} ${name}`;
    return lines
      .get(host)
      ?.find((line) => `${line} `.startsWith(`${start} `))
      ?.slice(start.length)
      .trim();
  };
}

/** Every member takes each snapshot, so one that was rebooting at the time does not make the cluster unhealthy. */
function lateSnapshots({ cluster }: Stack, answer: Answers): Finding[] {
  const members = withRole(cluster, "etcd").map(({ name }) => name);
  const kinds = { snapshot: "its scheduled snapshot is overdue", upload: "its snapshot for the S3 store is overdue" };
  for (const [kind, what] of Object.entries(kinds)) {
    const asked = members.filter((name) => answer(name, "late", kind) !== undefined);
    const isLate = (name: string): boolean =>
      Number(answer(name, "late", kind)) >
      (answer(name, "failed", "slipway-snapshot") === undefined ? GRACE_SECONDS : 0);
    if (asked.length === 0 || !asked.every(isLate)) continue;
    return asked.map((where) => ({
      where,
      what,
      cause: answer(where, "cause", "slipway-snapshot"),
      next: `slipway logs ${where} snapshot`,
    }));
  }
  return [];
}

async function missingCopy({ cluster, record }: Stack): Promise<Finding[]> {
  const store = cluster.etcd.backup?.s3;
  if (store === undefined || record === undefined) return [];
  const finding = (what: string, cause?: string): Finding[] => [
    { where: "the S3 store", what, cause, next: "slipway up" },
  ];
  try {
    const newest = (await stateCopies(store, record.clusterId)).at(-1);
    if (newest === undefined)
      return finding("it has no copy of the state, without which its snapshots cannot be opened");
    return newest.generation < record.generation
      ? finding(`its copy of the state, of ${newest.time}, is older than the keys`)
      : [];
  } catch (error) {
    return finding("its copy of the state cannot be checked", messageOf(error));
  }
}

export async function diagnosed(stack: Stack, look: Look, findings: readonly Finding[]): Promise<Finding[]> {
  const [answer, ofCopy] = await Promise.all([ask(stack, look, findings), missingCopy(stack)]);
  const explained = findings.map(({ program, ...finding }) => ({
    ...finding,
    cause: finding.cause ?? ((program && answer(finding.where ?? "", "cause", program)) || undefined),
  }));
  const blocked = blockedPorts(probesOf(stack.cluster, look.inspections), ({ from, target }) =>
    answer(from, "closed", target),
  );
  return [...blocked, ...explained, ...lateSnapshots(stack, answer), ...ofCopy];
}
