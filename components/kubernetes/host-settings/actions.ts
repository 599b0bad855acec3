import type { Host } from "../../../core/config";
import { filesOfHostStep } from "../../../core/config/program-files";
import { factsOf, type Plan } from "../../../core/plan";
import type { Action } from "../../../core/plan/actions";
import { sha256 } from "../../../core/steps/spec";
import { toldOf } from "./render";

/** What the `host` step changes if it runs, and the services that it restarts for that. */
export function hostSettingActions(plan: Plan, host: Host): Action[] {
  const { settings: old = {}, files = {} } = factsOf(plan.inspections, host.name) ?? {};
  const [wanted, given] = [toldOf(plan, host), filesOfHostStep(plan.cluster, host)];
  const changes = Object.keys({ ...wanted, ...old }).flatMap((name) => {
    const [was, now, shown] = [old[name], wanted[name], name.replace(/^(\w+):/, "$1 ")];
    const file = given.find(({ path }) => path === name);
    const units =
      name === "ntpServers" ? ["chrony"] : name.startsWith("/") ? (now ?? was ?? "").split(" ").filter(Boolean) : [];
    if (now === undefined) return { units, reason: `${shown} goes` };
    if (file)
      return files[name]?.sum === sha256(file.text)
        ? []
        : { units, reason: `${name} ${was === undefined ? "is added" : "changes"}` };
    if (was === now) return [];
    return { units, reason: now === "" ? `${shown} is added` : `${shown} ${was ?? "(not set)"} -> ${now}` };
  });
  const reasonOf = (some: typeof changes): string => some.map(({ reason }) => reason).join("; ");
  const restarts = [...new Set(changes.flatMap(({ units }) => units))].map((unit): Action => ({
    action: "restart",
    host: host.name,
    unit,
    reason: reasonOf(changes.filter(({ units }) => units.includes(unit))),
  }));
  const quiet = changes.filter(({ units }) => units.length === 0);
  return [
    ...(quiet.length > 0 ? [{ action: "set", host: host.name, reason: reasonOf(quiet) } as const] : []),
    ...restarts,
  ];
}
