import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { request, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, refuse } from "../../../core/config";
import type { KubeObject } from "./object";

const REQUEST_SECONDS = 20;

interface ApiResource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

export class KubeError extends Error {
  constructor(
    readonly status: number | undefined,
    message: string,
  ) {
    super(message);
  }
}

/** What the provider cannot do: ask whether an object exists, and wait for what an operator makes of one. */
export class KubeApi {
  private readonly kinds = new Map<string, Promise<{ resources: ApiResource[] } | undefined>>();

  private constructor(
    readonly server: string,
    private readonly authorise: (options: RequestOptions) => Promise<void>,
  ) {}

  static async open(kubeconfig: string, context?: string): Promise<KubeApi> {
    // The package's index loads every API group, which takes a second.
    const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
    const config = new KubeConfig();
    config.loadFromString(kubeconfig);
    if (context !== undefined) config.setCurrentContext(context);
    const known = config.getContexts().map(({ name }) => name);
    const { server } =
      config.getCurrentCluster() ??
      refuse(
        "slipway:externalCluster.context",
        `the kubeconfig has no cluster for "${config.currentContext ?? ""}"`,
        `Use one of ${known.join(", ")}`,
      );
    return new KubeApi(server.replace(/\/$/, ""), (options) => config.applyToHTTPSOptions(options));
  }

  async send(method: "GET" | "POST" | "DELETE", path: string, body?: object): Promise<string> {
    const options = {
      method,
      headers: { "Content-Type": "application/json" },
      signal: AbortSignal.timeout(REQUEST_SECONDS * 1000),
    };
    await this.authorise(options);
    const sent = request(this.server + path, options).end(JSON.stringify(body));
    const [response] = (await once(sent, "response").catch((error: unknown) => {
      throw new KubeError(undefined, `${this.server} does not answer (${messageOf(error)})`);
    })) as [IncomingMessage];
    const said = await text(response);
    if ((response.statusCode ?? 500) < 300) return said;
    const message = /"message": ?"(.*?[^\\])"/.exec(said)?.[1] ?? said.slice(0, 200);
    throw new KubeError(response.statusCode, `${this.server} answers ${path} with ${response.statusCode}: ${message}`);
  }

  /** Gives nothing if there is no such object, or no such kind. */
  async get<T = KubeObject>(path: string): Promise<T | undefined> {
    try {
      return JSON.parse(await this.send("GET", path)) as T;
    } catch (error) {
      if (error instanceof KubeError && error.status === 404) return undefined;
      throw error;
    }
  }

  /** Gives the cluster's object of this one's kind and name. */
  async find({ apiVersion, kind, metadata }: KubeObject<unknown>): Promise<KubeObject | undefined> {
    const base = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    if (!this.kinds.has(base)) this.kinds.set(base, this.get(base));
    const found = (await this.kinds.get(base))?.resources.find(
      (each) => each.kind === kind && !each.name.includes("/"),
    );
    const place = [
      ...(found?.namespaced ? ["namespaces", metadata.namespace ?? "default"] : []),
      found?.name ?? "",
      metadata.name,
    ];
    return found && this.get(`${base}/${place.map(encodeURIComponent).join("/")}`);
  }

  async list<T = KubeObject>(path: string): Promise<T[]> {
    return (await this.get<{ items: T[] }>(path))?.items ?? [];
  }
}

/** Asks until nothing is left to wait for, and gives what still is when the time is up. */
export async function leftAfter(
  seconds: number,
  whatIsLeft: () => Promise<string | undefined>,
): Promise<string | undefined> {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(1000)) {
    const left = await whatIsLeft().catch(messageOf);
    if (left === undefined || Date.now() > deadline) return left;
  }
}
