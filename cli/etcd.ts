import { refuse, withRole, type Host } from "../core/config";
import { withSessions } from "../core/inspect/ssh";
import { allFacts, factsOf } from "../core/plan";
import { runCall, runOperation, type Call } from "../core/steps/operation";
import { lookAt, withStack, type Look, type Stack, type StackOptions } from "./stack";
import { mebibytes, table } from "./table";

/** What `etcdctl endpoint status` says. */
interface Status {
  readonly header: { readonly member_id: number };
  readonly leader?: number;
  readonly version: string;
  readonly dbSize: number;
  readonly dbSizeInUse: number;
  readonly dbSizeQuota?: number;
  readonly isLearner?: boolean;
  readonly errors?: readonly string[];
}

interface Member {
  readonly host: Host;
  /** Not set if it does not answer. */
  readonly status?: Status;
}

const DEFAULT_QUOTA = 2 * 2 ** 30;
const quotaOf = ({ dbSizeQuota }: Status): number => dbSizeQuota || DEFAULT_QUOTA;
const leads = ({ status }: Member): boolean => status !== undefined && status.leader === status.header.member_id;

const call = ({ name, address }: Host, action: string, doing?: string): Call => ({
  ...{ host: name, script: "maintain-etcd", doing },
  settings: { action, address },
});

function membersOf({ cluster }: Stack, { operation }: Look): Promise<Member[]> {
  if (cluster.etcd.external) refuse("slipway:etcd.external", "it is set", "Look after that etcd where it runs");
  return withSessions((sessions) =>
    Promise.all(
      withRole(cluster, "etcd").map(async (host) => {
        const said = await runCall(operation, call(host, "status"), sessions).catch(() => "");
        const [found] = JSON.parse(/^@slipway status (\[.*)$/m.exec(said)?.[1] ?? "[]") as { Status: Status }[];
        return { host, status: found?.Status };
      }),
    ),
  );
}

function describe(members: readonly Member[]): string {
  const rows = members.map((member) => {
    const { host, status } = member;
    if (status === undefined) return [host.name, host.address, "does not answer"];
    const role = leads(member) ? "leader" : status.isLearner ? "learner" : status.leader ? "follower" : "has no leader";
    const alarms = new Set(status.errors?.flatMap((error) => /alarm:(\w+)/.exec(error)?.[1] ?? []));
    const sizes = [status.dbSize, status.dbSizeInUse, quotaOf(status)].map(mebibytes);
    return [host.name, host.address, role, status.version, ...sizes, [...alarms].join(",") || "-"];
  });
  return table([["MEMBER", "ADDRESS", "STATE", "VERSION", "SIZE", "IN USE", "QUOTA", "ALARMS"], ...rows]);
}

export async function listMembers(options: StackOptions): Promise<void> {
  await withStack(options, async (stack) => console.log(describe(await membersOf(stack, await lookAt(stack)))));
}

export async function defragment(options: StackOptions): Promise<void> {
  await withStack(options, async (stack) => {
    const look = await lookAt(stack);
    const run = (calls: readonly Call[]): Promise<void> => runOperation({ ...look.operation, waves: [[calls]] });
    const alarm = allFacts(look.inspections).find(({ etcdAlarm }) => etcdAlarm)?.etcdAlarm;
    if (alarm === "CORRUPT") refuse("etcd", "it has the alarm CORRUPT", "Use slipway restore");
    // The leader goes last, so that leadership moves only once.
    const members = (await membersOf(stack, look)).sort((one, other) => Number(leads(one)) - Number(leads(other)));
    const healthy = members.flatMap(({ host }) => (factsOf(look.inspections, host.name)?.etcdMembers ? host : []));
    const first = healthy[0] ?? refuse("etcd", "no member is healthy", "See slipway status");
    for (const { host } of members.filter(({ host }) => !healthy.includes(host)))
      console.error(`warning: ${host.name} is not healthy, and is left out.`);

    await run([
      ...(alarm ? [call(first, "compact", "Dropping etcd's history")] : []),
      ...healthy.map((host) => call(host, "defragment", `Defragmenting ${host.name}`)),
    ]);
    const full = (await membersOf(stack, look)).find(({ status }) => status && status.dbSize >= quotaOf(status));
    if (alarm && !full) await run([call(first, "disarm", "Clearing the alarm")]);
    console.log(describe(await membersOf(stack, look)));
    const fix = "Raise quota-backend-bytes under slipway:etcd.extraArgs, run slipway up, and then this again";
    if (full) refuse(full.host.name, "what its etcd still holds fills the quota", fix);
  });
}
