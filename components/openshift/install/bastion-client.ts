import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../core/config";
import type { Route } from "../../../core/inspect/login";
import { asRoot, quote, rootInput, scriptFromInput } from "../../../core/inspect/shell";
import { Session, type Sessions } from "../../../core/inspect/ssh";
import { runCall, type Call } from "../../../core/steps/operation";
import { wholeScript } from "../../../core/steps/scripts";
import { argumentsOf, type Payload } from "../../../core/steps/spec";

export interface BastionOrder {
  readonly clusterId: string;
  readonly bastion: string;
  readonly route: Route;
  /** The key that opens the account `core`. */
  readonly sshKey: string;
  readonly timeoutMinutes: number;
}

/** One of the bastion's steps, as SSH carries it. */
export interface Replay {
  readonly command: string;
  readonly input: string;
}

/** The cluster as its bastion sees it, so that an install needs only SSH. */
export class BastionClient {
  private readonly said = new Set<string>();

  constructor(
    private readonly order: BastionOrder,
    private readonly sessions: Sessions,
  ) {}

  private call(call: Call): Promise<string> {
    const { clusterId, bastion, route } = this.order;
    return runCall({ clusterId, routes: { [bastion]: route } }, call, this.sessions);
  }

  /** Its settings go on standard input, so they may hold a secret. */
  run(script: string, settings: Payload["settings"]): Promise<string> {
    const { clusterId, bastion, route } = this.order;
    const values = argumentsOf({ settings: { step: script, cluster: clusterId, node: bastion, ...settings } });
    const text = `set -- ${values.map(quote).join(" ")}\n${wholeScript(`${script}.sh`)}`;
    return this.call({ host: bastion, command: asRoot(route, scriptFromInput([])), input: rootInput(route, text) });
  }

  async replay(steps: readonly Replay[]): Promise<void> {
    for (const step of steps) await this.call({ host: this.order.bastion, ...step });
  }

  async oc(words: readonly string[], input?: string): Promise<string> {
    const said = await this.run("oc", { word: words, input });
    return said.slice(said.indexOf("@slipway output\n") + "@slipway output\n".length);
  }

  async list<T>(path: string): Promise<T[]> {
    return (JSON.parse(await this.oc(["get", "--raw", path, "--request-timeout=20s"])) as { items: T[] }).items;
  }

  /** Gives how far the installer has got, or nothing once the stage is complete. */
  async watch(stage: string, seconds: number): Promise<string | undefined> {
    const said = await this.run("wait-for", { stage, seconds: `${seconds}` });
    return said.includes("@slipway done") ? undefined : (/@slipway progress (.*)/.exec(said)?.[1] ?? "");
  }

  warn(text: string): void {
    if (!this.said.has(text)) console.log(`warning: ${text}`);
    this.said.add(text);
  }

  /** Asks until nothing is left to wait for. A failure is one more thing to wait for, since the API comes and goes. */
  async until(what: string, whatIsLeft: () => Promise<string | undefined>): Promise<void> {
    const [began, limit] = [Date.now(), this.order.timeoutMinutes];
    for (let shown = ""; ; await sleep(2000)) {
      const left = await whatIsLeft().catch(messageOf);
      if (left === undefined) return;
      const minutes = Math.floor((Date.now() - began) / 60_000);
      if (minutes >= limit) {
        throw new Error(
          `Gave up waiting for ${what} after ${limit} min: ${left}\nThe install goes on by itself. Run pulumi up to wait again.`,
        );
      }
      const line = `Waiting for ${what} (${minutes} min): ${left}`;
      if (line !== shown) console.log((shown = line));
    }
  }

  /** Only a machine of this cluster takes the key, so no other can be hit. */
  async powerOff(name: string, address: string): Promise<void> {
    const { route, sshKey } = this.order;
    await this.sessions
      .use(route, async (bastion) => {
        const session = await Session.open({ host: address, port: 22, user: "core", privateKey: sshKey }, bastion);
        const { code, stderr } = await session.run("sudo -n systemctl poweroff").finally(() => session.close());
        if (code) throw new Error(stderr.trim());
      })
      .catch((error: unknown) => this.warn(`${name} may still be running: ${messageOf(error)}. Switch it off.`));
  }
}
