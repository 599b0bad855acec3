import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Dispatcher } from "undici";
import { messageOf, refuse, type ProxmoxAccess } from "../config";

/** A value that is not set is left out. */
export type Values = Readonly<Record<string, string | number | undefined>>;

type Method = "GET" | "POST" | "PUT" | "DELETE";

interface Answer {
  readonly status: number;
  readonly statusText: string;
  readonly text: string;
}

const REQUEST_SECONDS = 30;
const TASK_SECONDS = 3600;
const TRIES = 3;
/** A node has three workers for its API. */
const REQUESTS_AT_ONCE = 3;

/** The node that was asked could not reach the one that the call is for. */
export const NODE_UNREACHABLE = 595;

export class ProxmoxError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Proxmox VE's REST API. No message of its own holds the token's secret. */
export class ProxmoxApi {
  private readonly limit = pLimit(REQUESTS_AT_ONCE);
  private dispatcher?: Dispatcher;

  constructor(private readonly access: ProxmoxAccess) {}

  get<T>(path: string, values: Values = {}): Promise<T> {
    return this.send<T>("GET", path, values);
  }

  private async exchange(method: Method, path: string, values: Values): Promise<Answer> {
    const { Agent, fetch } = await import("undici");
    const { endpoint, apiToken, insecure, ca } = this.access;
    const given = Object.entries(values).filter(([, value]) => value !== undefined);
    const form = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
    const hasBody = method === "POST" || method === "PUT";
    return this.limit(async () => {
      const response = await fetch(`${endpoint}api2/json/${path}${hasBody || form.size === 0 ? "" : `?${form}`}`, {
        method,
        body: hasBody ? form : undefined,
        headers: { Authorization: `PVEAPIToken=${apiToken}` },
        dispatcher: (this.dispatcher ??= new Agent({ connect: { rejectUnauthorized: !insecure, ca } })),
        redirect: "error",
        signal: AbortSignal.timeout(REQUEST_SECONDS * 1000),
      });
      return { status: response.status, statusText: response.statusText, text: await response.text() };
    });
  }

  /** pveproxy drops a connection when it replaces a worker, and 596 and up are its own failed connections. Only a read is safe to repeat. */
  private async patiently(method: Method, path: string, values: Values): Promise<Answer> {
    for (let left = method === "GET" ? TRIES - 1 : 0; left > 0; left--) {
      const answer = await this.exchange(method, path, values).catch(() => undefined);
      if (answer !== undefined && answer.status <= NODE_UNREACHABLE) return answer;
      await sleep(1000);
    }
    return this.exchange(method, path, values).catch((error: Error) =>
      this.unanswered(messageOf(error.cause ?? error)),
    );
  }

  async send<T>(method: Method, path: string, values: Values = {}): Promise<T> {
    const { endpoint, apiToken } = this.access;
    const { status, statusText, text } = await this.patiently(method, path, values);
    if (status === 401) {
      const what = `${endpoint} rejects the token ${apiToken.slice(0, apiToken.lastIndexOf("="))}`;
      refuse("slipway:machines.apiToken", what, "Check its name, its secret, and that it has not expired");
    }
    if (status !== 200) {
      throw new ProxmoxError(
        status,
        `Proxmox answers ${method} ${path} with ${status} ${statusText} ${text.slice(0, 300)}`,
      );
    }
    if (!text.startsWith("{")) this.unanswered("its answer is not from the API");
    return (JSON.parse(text) as { data: T }).data;
  }

  /** Waits for the task, if the call starts one. */
  async perform(method: Exclude<Method, "GET">, path: string, values: Values = {}): Promise<void> {
    const task = await this.send<string | null>(method, path, values);
    if (task !== null) await this.finish(task);
  }

  async finish(task: string): Promise<void> {
    const [, node, , , , type, subject] = task.split(":");
    const path = `nodes/${node}/tasks/${encodeURIComponent(task)}`;
    const name = `Proxmox's task ${type} ${subject} on ${node}`;
    const began = Date.now();
    // Most tasks end at once, and a few take minutes.
    for (let waited = 0; waited < TASK_SECONDS * 1000; waited = Date.now() - began) {
      await sleep(Math.min(20 + waited / 2, 2000));
      const { exitstatus } = await this.get<{ exitstatus?: string }>(`${path}/status`);
      if (exitstatus === undefined) continue;
      if (/^(OK|WARNINGS)/.test(exitstatus)) return;
      const log = await this.get<{ t: string }[]>(`${path}/log`);
      throw new Error([`${name} failed: ${exitstatus}`, ...log.slice(-5).map(({ t }) => `  ${t}`)].join("\n"));
    }
    throw new Error(`${name} has not ended in ${TASK_SECONDS} s`);
  }

  private unanswered(cause: string): never {
    const { endpoint } = this.access;
    return /certificate/i.test(cause)
      ? refuse(
          "slipway:machines.endpoint",
          `the certificate of ${endpoint} is not trusted (${cause})`,
          "Give its CA as slipway:machines.ca, and use a name or address that the certificate has. Proxmox's own CA is /etc/pve/pve-root-ca.pem",
        )
      : refuse(
          "slipway:machines.endpoint",
          `${endpoint} does not answer (${cause})`,
          "Check its host, and its port: 8006 is usual",
        );
  }
}
