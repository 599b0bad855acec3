import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { version } from "slipway/package.json";
import { masked, messageOf, refuse, withRole, type Host } from "../core/config";
import { secretsIn } from "../core/config/secrets";
import { inspect } from "../core/inspect";
import { HOSTS_AT_ONCE, withSessions } from "../core/inspect/ssh";
import { factsOf } from "../core/plan";
import { hostScript } from "./host-script";
import { redactor } from "./redact";
import { withPrivateFolder } from "./scratch";
import { pulumi, withStack, type Look, type Stack, type StackOptions } from "./stack";
import { diagnosedHealth } from "./status";

type Files = [path: string, text: string][];

const asJson = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

/** The kubelet's file may hold a header with a token, so the texts of a host's files stay out. */
const withoutTexts = (facts: unknown): string =>
  JSON.stringify(facts, (key, value: unknown) => (key === "files" ? undefined : value), 2);

async function fromHosts({ cluster }: Stack, { inspections, operation }: Look): Promise<Files> {
  const [limit, script] = [pLimit(HOSTS_AT_ONCE), hostScript("pod-logs.sh", "report.sh")];
  const asked = withRole(cluster, "control-plane").find(({ name }) => factsOf(inspections, name)?.nodes);
  const files = await withSessions((sessions) => {
    const gather = async (host: Host): Promise<Files> => {
      const [route, own] = [operation.routes[host.name], `hosts/${host.name}`];
      const inspection: Files = [[`${own}/inspection.json`, withoutTexts(inspections.get(host.name))]];
      if (!route || !factsOf(inspections, host.name)) return inspection;
      const said = await sessions
        .use(route, (session) => session.runScript(route, script, [host === asked ? "cluster" : ""]))
        .then(
          ({ stdout }) => stdout,
          (error: unknown) => `\n@slipway-file error.txt\n${messageOf(error)}`,
        );
      const sections = [...said.matchAll(/^@slipway-file (\w[\w.@-]*)\n([^]*?)(?=^@slipway-file |$(?![^]))/gm)];
      return [...inspection, ...sections.map(([, name, text = ""]): Files[0] => [`${own}/${name}`, text])];
    };
    return Promise.all(cluster.hosts.map((host) => limit(gather, host)));
  });
  return files.flat();
}

/** It works on a cluster whose first run failed too, since that is when it is most needed. */
export async function report(given: string | undefined, options: StackOptions): Promise<void> {
  const file = given ?? `slipway-report-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.tar.gz`;
  if (existsSync(file)) refuse(file, "it exists", "Give a new file's name");
  if (!existsSync(dirname(file))) refuse(file, "its folder does not exist", "Make the folder");
  await withStack(options, async (stack) => {
    const { cluster, record } = stack;
    const { inspections, routes } = await inspect(cluster, record, new Set());
    const look = { inspections, operation: { clusterId: record?.clusterId ?? "", routes: Object.fromEntries(routes) } };
    const pulumiVersion = (await pulumi({}, "version")).trim();
    const files: Files = [
      [
        "versions.json",
        asJson({
          slipway: version,
          pulumi: pulumiVersion,
          node: process.version,
          system: process.platform,
          cluster: record?.versions,
        }),
      ],
      ["stack.json", asJson(masked(cluster))],
      ["status.json", asJson(await diagnosedHealth(stack, look))],
      ...(await fromHosts(stack, look)),
    ];
    const redact = redactor([...secretsIn(cluster), stack.snapshotKey ?? ""]);
    await withPrivateFolder(dirname(file), async (folder) => {
      for (const [path, text] of files) {
        mkdirSync(dirname(join(folder, "report", path)), { recursive: true });
        writeFileSync(join(folder, "report", path), redact(text));
      }
      await (
        await import("tar")
      ).create({ cwd: folder, gzip: true, portable: true, mode: 0o600, file: join(folder, "archive") }, ["report"]);
      renameSync(join(folder, "archive"), file);
    });
    console.log(`Wrote ${file}. It has no key, token or password, but it names your hosts, addresses and pods.`);
  });
}
