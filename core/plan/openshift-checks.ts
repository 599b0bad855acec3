/** The checks of an OpenShift stack that depend on what is installed already. */
import { keyProblem, type Host, type OpenShiftCluster, type Problem } from "../config";
import type { Findings } from "./host-checks";
import { completedVersion, type LiveCluster } from "./openshift-health";
import type { SiteRecord } from "./record";

/** OpenShift updates itself. `version` then follows it, which renews the bastion's `oc` and the CoreOS of new nodes. */
export function versionFindings({ openshift }: OpenShiftCluster, record?: SiteRecord, live?: LiveCluster): Findings {
  const [wanted, was, running] = [openshift.version, record?.settings["openshift.version"], completedVersion(live)];
  const problem = (what: string, fix: string): Problem[] => [
    keyProblem("openshift.version", `it is ${wanted}, but ${what}`, fix),
  ];
  if (was === undefined || wanted === (running ?? was)) return { faults: [], warnings: [] };
  if (wanted === was) {
    const fix = `Set it to ${running}, so that oc and the CoreOS of new nodes are that release's`;
    return { faults: [], warnings: problem(`the cluster runs ${running}`, fix) };
  }
  const faults = running
    ? problem(`the cluster runs ${running}`, `Write ${running}, and change it only after oc adm upgrade has ended`)
    : problem("the API does not say which release the cluster runs", `Put ${was} back until it does`);
  return { faults, warnings: [] };
}

/** @param machines Those that this run installs. */
export function installWarnings(
  { openshift }: OpenShiftCluster,
  machines: readonly Host[],
  isFirst: boolean,
): Problem[] {
  const disks = machines
    .filter(({ vm, installDisk = "" }) => !vm && /^\/dev\/(sd|vd|nvme)\w+$/.test(installDisk))
    .map(({ name, installDisk }) =>
      keyProblem(
        `hosts.${name}.installDisk`,
        `${installDisk} may name another disk at each boot`,
        "If the machine has several, use a path under /dev/disk/by-id or /dev/disk/by-path",
      ),
    );
  const what = "it is not set, so the cluster's own registry stays off, and builds fail";
  const registry = keyProblem("openshift.imageRegistry", what, "Give it storage, now or later");
  return [...disks, ...(isFirst && openshift.imageRegistry === undefined ? [registry] : [])];
}
