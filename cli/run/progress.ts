/** Follows a run: as a picture that is redrawn on a terminal, and elsewhere as a line for the steps that begin together. */
import { clearScreenDown, moveCursor } from "node:readline";
import { groupBy, someOf } from "../../core/plan/plan-text";
import { plain, type EngineEvent } from "./engine";
import type { Preview } from "./preview";
import { stepReader, type ShownStep } from "./steps";

const REDRAW_MILLISECONDS = 250;
const TOGETHER_MILLISECONDS = 1500;

export const clock = (milliseconds: number): string =>
  `${Math.floor(milliseconds / 60_000)}:${String(Math.floor(milliseconds / 1000) % 60).padStart(2, "0")}`;

export class Progress {
  readonly began = Date.now();
  /** By URN. A step that fails stays here. */
  readonly running = new Map<string, ShownStep & { readonly since: number }>();
  /** By URN: the steps of the preview that have yet to end. */
  private readonly awaited = new Map<string, ShownStep>();
  private readonly hosts: Set<string>;
  private readonly stepOf: ReturnType<typeof stepReader>;
  private readonly failed = new Set<string>();
  private readonly timer?: NodeJS.Timeout;
  private drawn = 0;
  private untold?: { readonly time: string; readonly steps: ShownStep[]; readonly timer: NodeJS.Timeout };
  /** Whether any step has begun. */
  hasBegun = false;

  constructor(
    { plans, changes }: Pick<Preview, "plans" | "changes">,
    private readonly output: NodeJS.WriteStream = process.stdout,
  ) {
    this.stepOf = stepReader(plans);
    for (const change of changes) {
      const step = this.stepOf(change);
      if (step) this.awaited.set(change.urn, step);
    }
    this.hosts = new Set([...this.awaited.values()].map(({ host }) => host));
    if (output.isTTY && !process.env.CI && process.env.TERM !== "dumb")
      this.timer = setInterval(() => this.draw(), REDRAW_MILLISECONDS);
  }

  follow({
    resourcePreEvent: begun,
    resOutputsEvent: ended,
    resOpFailedEvent: failed,
    diagnosticEvent: said,
  }: EngineEvent): void {
    const step = begun && this.stepOf(begun.metadata);
    if (step) this.begin(begun.metadata.urn, step);
    if (ended) for (const steps of [this.running, this.awaited]) steps.delete(ended.metadata.urn);
    if (failed) this.failed.add(failed.metadata.urn);
    // An operation says what it does next in a line that ends with dots, which the plugin passes on as a status.
    const [, doing] = /^(.+)\.\.\.$/.exec(said?.ephemeral ? plain(said) : "") ?? [];
    const operation = this.running.get(said?.urn ?? "");
    if (doing && operation)
      this.begin(said?.urn ?? "", {
        host: operation.host,
        doing: doing.replace(/^[A-Z]/, (first) => first.toLowerCase()),
      });
  }

  /** The hosts that the preview had work for, by whether all of that is done. */
  get standing(): { done: string[]; left: string[] } {
    const left = new Set([...this.awaited.values(), ...this.running.values()].map(({ host }) => host));
    return { done: [...this.hosts].filter((host) => !left.has(host)), left: [...left] };
  }

  stop(): void {
    clearInterval(this.timer);
    if (this.timer) this.show([]);
    this.tell();
  }

  private begin(urn: string, step: ShownStep): void {
    this.running.set(urn, { ...step, since: Date.now() });
    this.hosts.add(step.host);
    this.hasBegun = true;
    if (this.timer) return;
    const time = clock(Date.now() - this.began).padStart(5);
    this.untold ??= { time, steps: [], timer: setTimeout(() => this.tell(), TOGETHER_MILLISECONDS) };
    this.untold.steps.push(step);
  }

  private tell(): void {
    if (this.untold === undefined) return;
    const { time, steps, timer } = this.untold;
    this.untold = undefined;
    clearTimeout(timer);
    const alike = groupBy(steps, ({ doing }) => doing).map((same) => ({
      hosts: [...new Set(same.map(({ host }) => host))].sort(),
      doing: same[0].doing,
    }));
    for (const same of groupBy(alike, ({ hosts }) => hosts)) {
      const doing = same.map((each) => each.doing).join("; ");
      this.output.write(`${time}  ${someOf(same[0].hosts, 6)}: ${doing}\n`);
    }
  }

  /** What runs comes first, and the longest first, so that a slow host stays in sight among hundreds. */
  private draw(): void {
    const [{ done, left }, now] = [this.standing, Date.now()];
    const steps = [...this.running].sort(([, one], [, other]) => one.since - other.since);
    const busy = new Set(steps.map(([, { host }]) => host));
    const waiting = left.filter((host) => !busy.has(host));
    const width = Math.min(30, Math.max(0, ...[...this.hosts].map(({ length }) => length)));
    const row = (host: string, time: string, state: string): string =>
      `  ${host.padEnd(width)}  ${time.padStart(5)}  ${state}`;
    const rows = steps.map(([urn, { host, doing, since }]) =>
      this.failed.has(urn) ? row(host, "", `FAILED at ${doing}`) : row(host, clock(now - since), doing),
    );
    const idle = Object.entries({ waiting, done }).flatMap(([state, hosts]) =>
      hosts.length > 0 ? `  ${state}: ${someOf(hosts, 6)}` : [],
    );
    const counts = this.hasBegun
      ? `${busy.size} at work, ${waiting.length} waiting, ${done.length} done`
      : "inspecting the hosts again";
    const room = Math.max(1, Math.min(20, (this.output.rows || 24) - 5));
    const more = rows.length > room ? [`  and ${rows.length - room} more`] : [];
    this.show([`${clock(now - this.began)}  ${counts}`, ...rows.slice(0, room), ...more, ...idle]);
  }

  /** A line that wrapped would put the cursor off for the next picture. */
  private show(lines: readonly string[]): void {
    moveCursor(this.output, 0, -this.drawn);
    clearScreenDown(this.output);
    this.output.write(lines.map((line) => `${line.slice(0, (this.output.columns || 80) - 1)}\n`).join(""));
    this.drawn = lines.length;
  }
}
