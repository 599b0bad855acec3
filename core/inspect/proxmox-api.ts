import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Dispatcher } from "undici";
import { messageOf, refuse, type ProxmoxAccess } from "../config";

type Values = Readonly<Record<string, string | number>>;

const REQUEST_SECONDS = 30;
const TASK_SECONDS = 1800;
/** A node has three workers for its API. */
const REQUESTS_AT_ONCE = 3;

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

  async send<T>(method: "GET" | "POST" | "PUT" | "DELETE", path: string, values: Values = {}): Promise<T> {
    const { Agent, fetch } = await import("undici");
    const { endpoint, apiToken, insecure } = this.access;
    const form = new URLSearchParams(Object.entries(values).map(([name, value]) => [name, String(value)]));
    const hasBody = method === "POST" || method === "PUT";
    const { status, statusText, text } = await this.limit(async () => {
      const response = await fetch(`${endpoint}api2/json/${path}${hasBody || form.size === 0 ? "" : `?${form}`}`, {
        method,
        body: hasBody ? form : undefined,
        headers: { Authorization: `PVEAPIToken=${apiToken}` },
        dispatcher: (this.dispatcher ??= new Agent({ connect: { rejectUnauthorized: !insecure } })),
        redirect: "error",
        signal: AbortSignal.timeout(REQUEST_SECONDS * 1000),
      });
      return { status: response.status, statusText: response.statusText, text: await response.text() };
    }).catch((error: Error) => this.unanswered(messageOf(error.cause ?? error)));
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
  async perform(method: "POST" | "PUT" | "DELETE", path: string, values: Values = {}): Promise<void> {
    const task = await this.send<string | null>(method, path, values);
    if (task !== null) await this.finish(task);
  }

  async finish(task: string): Promise<void> {
    const [, node, , , , type, subject] = task.split(":");
    const path = `nodes/${node}/tasks/${encodeURIComponent(task)}`;
    const name = `Proxmox's task ${type} ${subject} on ${node}`;
    for (const deadline = Date.now() + TASK_SECONDS * 1000; Date.now() < deadline; await sleep(500)) {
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
          "Name its CA's file in both NODE_EXTRA_CA_CERTS and SSL_CERT_FILE, or set slipway:machines.insecure: true",
        )
      : refuse(
          "slipway:machines.endpoint",
          `${endpoint} does not answer (${cause})`,
          "Check its host, and its port: 8006 is usual",
        );
  }
}
