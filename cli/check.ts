import { downloadProblems } from "../components/steps/download-checks";
import { Refusal, checkStackFile, configWarnings, describe, masked } from "../core/config";
import { versionsOf } from "../core/config/versions";

export function check(file: string, { json }: { json?: boolean }): void {
  const cluster = checkStackFile(file);
  const problems = downloadProblems(cluster, versionsOf(cluster));
  if (problems.length > 0) throw new Refusal(problems);
  for (const warning of configWarnings(cluster)) console.error(`warning: ${describe(warning)}`);
  const { hosts, kubernetes } = cluster;
  const summary = `Kubernetes ${kubernetes.version} (${kubernetes.method}) on ${hosts.length} host${hosts.length === 1 ? "" : "s"}`;
  console.log(json ? JSON.stringify(masked(cluster), undefined, 2) : `${file} is valid: ${summary}.`);
}
