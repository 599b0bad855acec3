import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { chosenModules } from "../components/applications/modules/catalog";
import { stackProblems } from "../stacks/checks";
import {
  configWarnings,
  describe,
  keyProblem,
  loadCluster,
  masked,
  refuseIfAny,
  type AnyCluster,
} from "../core/config";
import { installProblems, openshiftWarnings } from "../core/config/openshift-rules";
import { plainSecretProblems } from "../core/config/plain-secrets";
import { readStackFile } from "../core/config/stack-file";

function summaryOf(cluster: AnyCluster): string {
  if ("externalCluster" in cluster) return "an external cluster";
  const { length } = cluster.hosts;
  const what =
    "openshift" in cluster
      ? `OpenShift ${cluster.openshift.version}`
      : `Kubernetes ${cluster.kubernetes.version} (${cluster.kubernetes.method})`;
  return `${what} on ${length} host${length === 1 ? "" : "s"}`;
}

export function check(file: string, { json }: { json?: boolean }): void {
  const { config, problems } = readStackFile(file);
  const cluster = loadCluster(config, dirname(resolve(file)), problems);
  refuseIfAny(stackProblems(cluster));
  const warnings =
    "openshift" in cluster
      ? [...installProblems(cluster), ...openshiftWarnings(cluster)]
      : "kubernetes" in cluster
        ? configWarnings(cluster)
        : [];
  const modules = "openshift" in cluster ? undefined : cluster.modules;
  if (modules && existsSync(modules.directory)) chosenModules(modules);
  else if (modules)
    warnings.push(keyProblem("modules.directory", `there is no folder ${modules.directory}`, "Preview will need it"));
  warnings.push(...plainSecretProblems(file, config));
  for (const warning of warnings) console.error(`warning: ${describe(warning)}`);
  console.log(json ? JSON.stringify(masked(cluster), undefined, 2) : `${file} is valid: ${summaryOf(cluster)}.`);
}
