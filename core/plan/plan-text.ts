/** Puts a plan into words. Hosts that are treated alike share a row, so that a large cluster's plan fits a screen. */
import { destroys, type Action, type RunPlan, type Verb } from "./actions";

export interface Row {
  /** Rows of one stage share their number. */
  readonly stage: number;
  readonly hosts: string;
  readonly what: string;
  readonly reason: string;
  readonly destroys: boolean;
}

const MOST_NAMED = 4;
const MOST_ROWS = 30;
const WIDEST_COLUMN = 44;
const INDENT = " ".repeat(7);
const WORDS: Partial<Record<Verb, string>> = {
  "take-over": "take over",
  create: "make",
  apply: "change",
  "create-vm": "make",
  "change-vm": "change",
  "delete-vm": "delete",
};

const COUNTED: readonly (readonly [verb: Verb, one: string, many: string])[] = [
  ["restart", "restart", "restarts"],
  ["stop", "stop", "stops"],
  ["drain", "drain", "drains"],
  ["install", "host installed", "hosts installed"],
  ["take-over", "host taken over", "hosts taken over"],
  ["repair", "repair", "repairs"],
  ["set", "host's settings changed", "hosts' settings changed"],
  ["create", "object made", "objects made"],
  ["apply", "object changed", "objects changed"],
  ["delete", "object deleted", "objects deleted"],
  ["remove", "role removed", "roles removed"],
  ["wipe", "host wiped", "hosts wiped"],
  ["create-vm", "VM made", "VMs made"],
  ["change-vm", "VM changed", "VMs changed"],
  ["delete-vm", "VM deleted", "VMs deleted"],
];

export function someOf(names: readonly string[], most = MOST_NAMED): string {
  const named = most - 1;
  return names.length <= most
    ? names.join(", ")
    : `${names.slice(0, named).join(", ")} and ${names.length - named} more`;
}

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = JSON.stringify([keyOf(item)]);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** As in "4 restarts, 1 drain, 1 host wiped". */
export function countsOf({ stages }: Pick<RunPlan, "stages">): string {
  const actions = stages.flat();
  if (actions.length === 0) return "no changes";
  // A takeover restarts programs, though it lists no restart of its own.
  const isTakeover = actions.some(({ action }) => action === "take-over");
  const counts = COUNTED.flatMap(([verb, one, many]) => {
    const { length } = actions.filter(({ action }) => action === verb);
    return length === 0 && (verb !== "restart" || isTakeover) ? [] : `${length || "no"} ${length === 1 ? one : many}`;
  });
  return counts.join(", ");
}

export function summaryOf(plan: RunPlan): string {
  return [`Plan for ${plan.title}: ${countsOf(plan)}.`, ...(plan.stages.length > 0 ? [plan.api?.sentence ?? []] : [])]
    .flat()
    .join(" ");
}

function hostsOf(actions: readonly Action[], most: number): string {
  const names = actions.flatMap(({ host }) => host ?? []);
  const waves = groupBy(actions, ({ wave }) => wave);
  const atOnce = Math.max(...waves.map(({ length }) => length));
  if (waves.length === 1) return someOf(names, most) || "the cluster";
  return atOnce === 1 && names.length < MOST_NAMED
    ? names.join(", then ")
    : `${someOf(names, most)}, ${atOnce} at a time`;
}

/** Steps that restart nothing have no rows, and what is destroyed is always named in full. */
export function rowsOf({ stages }: Pick<RunPlan, "stages">): Row[] {
  const shown = stages
    .map((stage) => stage.filter(({ action }) => action !== "update"))
    .filter(({ length }) => length > 0);
  return shown.flatMap((stage, index) => {
    const ofHosts = groupBy(stage, ({ host, action, reason }) => [host, action, reason]).map((same) => ({
      ...same[0],
      units: same.flatMap(({ unit }) => unit ?? []),
    }));
    return groupBy(ofHosts, ({ action, units, reason }) => [action, units, reason]).map((same) => {
      const [first] = same;
      const [verb, most] = [WORDS[first.action] ?? first.action, destroys(first) ? Infinity : MOST_NAMED];
      const what = `${destroys(first) ? verb.toUpperCase() : verb} ${someOf(first.units, most + 1)}`.trim();
      return { stage: index + 1, hosts: hostsOf(same, most), what, reason: first.reason, destroys: destroys(first) };
    });
  });
}

/** The sentences that follow the rows. */
export function remarksOf({ stages, notes }: RunPlan): string[] {
  const updates = stages.flat().filter(({ action }) => action === "update");
  const ofSteps = groupBy(updates, ({ unit }) => unit).map((same) => ({
    step: same[0].unit ?? "",
    hosts: someOf(same.flatMap(({ host }) => host ?? [])),
  }));
  const parts = groupBy(ofSteps, ({ hosts }) => hosts).map(
    (same) => `${same.map(({ step }) => step).join(", ")}${same[0].hosts && ` on ${same[0].hosts}`}`,
  );
  return [...(parts.length > 0 ? [`These steps run and restart nothing: ${parts.join("; ")}.`] : []), ...notes];
}

/** A terminal would break the line in the middle of a word. */
const wrapped = (line: string, columns: number, indent = ""): string =>
  line.length <= columns
    ? line
    : line.replace(new RegExp(`(.{1,${columns - indent.length}})(?: +|$)`, "g"), `$1\n${indent}`).trimEnd();

/** @param columns Where the rows are wider than this, each reason goes below its row. */
export function tableOf(all: readonly Row[], columns = Infinity): string[] {
  const rows = all.filter((row, index) => row.destroys || index < MOST_ROWS);
  const widthOf = (column: "hosts" | "what"): number =>
    Math.max(0, ...rows.map((row) => row[column].length).filter((length) => length <= WIDEST_COLUMN));
  const [hosts, what] = [widthOf("hosts"), widthOf("what")];
  const cells = rows.map((row, index) => {
    const stage = row.stage === rows[index - 1]?.stage ? "" : String(row.stage);
    return [
      `${row.destroys ? "!" : " "}${stage.padStart(2)}  ${row.hosts.padEnd(hosts)}  ${row.what.padEnd(what)}`,
      row.reason,
    ] as const;
  });
  const fits = cells.every((pair) => pair.join("  ").length <= columns);
  const lines = cells.flatMap(([action, reason]) =>
    fits ? `${action}  ${reason}` : [action.trimEnd(), INDENT + reason].map((line) => wrapped(line, columns, INDENT)),
  );
  const left = all.length - rows.length;
  return [
    ...lines,
    ...(left > 0 ? [`${left} more rows destroy nothing. slipway plan --json lists every action.`] : []),
  ];
}

export function planText(plan: RunPlan, columns = Infinity): string {
  const sentences = (lines: readonly string[]): string[] => lines.map((line) => wrapped(line, columns));
  return [...sentences([summaryOf(plan)]), ...tableOf(rowsOf(plan), columns), ...sentences(remarksOf(plan))].join("\n");
}
