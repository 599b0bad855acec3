import { snapshotDirectory } from "../components/operations/calls";
import { messageOf, withRole } from "../core/config";
import { hostRoute } from "../core/inspect";
import { withSession } from "../core/inspect/ssh";
import { requireCluster, withStack, type StackOptions } from "./stack";
import { storedRows } from "./store";
import { mebibytes, table } from "./table";

type Row = [time: string, size: number, where: string, name: string];

const LIST = `TZ=UTC find "$1" -maxdepth 1 -name '*.db' -printf '@slipway %TFT%TH:%TM:%.2TSZ %s %p\\n'`;

/** A host or a store that is away is what this is run for, so it only gets a warning. */
export async function listBackups(options: StackOptions): Promise<void> {
  await withStack(options, async (stack) => {
    const [{ cluster }, { record }] = [stack, requireCluster(stack)];
    const onHosts = withRole(cluster, "etcd").map(async (host): Promise<Row[]> => {
      const route = await hostRoute(cluster, host, record);
      const { stdout } = await withSession(route, (session) =>
        session.runScript(route, LIST, [snapshotDirectory(cluster)]),
      );
      return [...stdout.matchAll(/^@slipway (\S+) (\d+) (.*)$/gm)].map(([, time = "", size, path = ""]) => [
        time,
        Number(size),
        host.name,
        path,
      ]);
    });
    const orNone = (error: unknown): Row[] => (console.error(`warning: ${messageOf(error)}`), []);
    const rows = (await Promise.all([...onHosts, storedRows(stack)].map((pending) => pending.catch(orNone)))).flat();
    const lines = rows
      .sort(([one], [other]) => one.localeCompare(other))
      .map(([time, size, ...rest]) => [time, mebibytes(size), ...rest]);
    console.log(lines.length > 0 ? table([["TAKEN", "SIZE", "WHERE", "NAME"], ...lines]) : "There is no snapshot yet.");
  });
}
