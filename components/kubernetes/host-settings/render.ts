import type { Host, Text } from "../../../core/config";
import { hasSettings } from "../../../core/config/host-settings";
import { filesOfHostStep } from "../../../core/config/program-files";
import { hasBegun, type Plan } from "../../../core/plan";
import type { StepSpec } from "../../../core/steps/spec";
import { needs } from "../../../core/supply/host-needs";
import { POD_TREES } from "../runtime/render";

/** Most stacks set nothing, and so need no such step. One that has run stays, to undo what it did. */
export const hasHostStep = (plan: Plan, host: Host): boolean =>
  hasSettings(host.settings) || hasBegun(plan, host, "host");

/** What the host keeps of its settings, so that the next plan can say what changes. A file's value is what it restarts. */
export function toldOf({ cluster }: Plan, host: Host): Text {
  const { packages, modules, sysctls, ntpServers } = host.settings;
  return Object.fromEntries([
    ...packages.map(({ apt, dnf }) => [`package:${[...new Set([apt, dnf])].filter(Boolean).join("/")}`, ""]),
    ...modules.map((name) => [`module:${name}`, ""]),
    ...Object.entries(sysctls).map(([name, value]) => [`sysctl:${name}`, value]),
    ...filesOfHostStep(cluster, host).map(({ path, restart }) => [path, restart.join(" ")]),
    ...(ntpServers.length > 0 ? [["ntpServers", ntpServers.join(" ")]] : []),
  ]) as Text;
}

/** A clock that is far off is stepped only at the start, since a later step would upset etcd's leases. */
const chrony = (servers: readonly string[]): string =>
  [
    ...servers.map((server) => `server ${server} iburst`),
    "driftfile /var/lib/chrony/drift",
    "makestep 1 3",
    "rtcsync",
  ].join("\n");

export function hostStep(plan: Plan, host: Host): StepSpec {
  const { cluster } = plan;
  const { packages, modules, sysctls, ntpServers } = host.settings;
  const atBoot = {
    "/etc/modules-load.d/slipway-host.conf": modules,
    "/etc/sysctl.d/zz-slipway-host.conf": Object.entries(sysctls).map((pair) => pair.join(" = ")),
  };
  return {
    name: "host",
    settings: {
      packages: cluster.downloads.packages,
      "packages-key": cluster.downloads.packagesKey,
      package: packages.map(({ apt = "-", dnf = "-" }) => `${apt} ${dnf}`),
      needed: needs(cluster, host).map((need) => need.replace(/^\S+ /, "")),
      module: modules,
      sysctl: Object.entries(sysctls).map((pair) => pair.join(" ")),
      chrony: ntpServers.length > 0 ? chrony(ntpServers) : undefined,
      // The wipe empties such a folder only if Slipway found it empty.
      tree: POD_TREES.filter((tree) => host.settings.files.some(({ path }) => path.startsWith(`${tree}/`))),
      told: Object.entries(toldOf(plan, host)).map((pair) => pair.join(" ")),
    },
    files: Object.entries(atBoot).flatMap(([path, lines]) =>
      lines.length > 0 ? { path, content: `${lines.join("\n")}\n` } : [],
    ),
  };
}
