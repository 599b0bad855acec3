/** Reads a host of a cluster that kubeadm built. */
import { parse } from "yaml";
import { messageOf, refuse, type Flags, type Login, type Text } from "../../core/config";
import { joined } from "../../core/config/extra-args";
import { LoginError, routeOf } from "../../core/inspect/login";
import type { Sessions } from "../../core/inspect/ssh";
import { hostScript } from "../host-script";
import { flagsOfWords } from "../init/flags";

export interface StaticPod {
  readonly flags: Flags;
  /** The same, with one value for each. */
  readonly values: Text;
  readonly image: string;
  /** The names of its variables. */
  readonly variables: readonly string[];
  readonly mounts: readonly { readonly hostPath: string; readonly mountPath: string }[];
}

interface Pod {
  readonly spec: {
    readonly containers: [
      {
        command?: string[];
        args?: string[];
        image: string;
        env?: { name: string }[];
        volumeMounts?: { name: string; mountPath: string }[];
      },
    ];
    readonly volumes?: readonly { name: string; hostPath?: { path: string } }[];
  };
}

export class HostReader {
  private readonly parts = new Map<string, string>();

  constructor(
    readonly login: Login,
    private readonly sessions: Sessions,
  ) {}

  /** @param wanted What read.sh takes. */
  async read(...wanted: readonly (string | undefined)[]): Promise<this> {
    const where = this.login.address;
    const outcome = await routeOf(this.login, undefined, true)
      .then((route) =>
        this.sessions.use(route, (session) =>
          session.runScript(
            route,
            hostScript("import/read.sh"),
            wanted.flatMap((each) => each ?? []),
          ),
        ),
      )
      .catch((error: unknown) =>
        refuse(
          where,
          messageOf(error),
          error instanceof LoginError ? error.fix : "Every host must answer to the same login",
        ),
      );
    if (!outcome.stdout.includes("@slipway-end"))
      refuse(
        where,
        `the login cannot run commands as root (${outcome.stderr.trim()})`,
        "Give --user, or set SLIPWAY_SUDO_PASSWORD",
      );
    const text = (encoded = ""): string => Buffer.from(encoded, "base64").toString();
    for (const [, name, content] of outcome.stdout.matchAll(/^@slipway (\S+) (\S*)$/gm))
      this.parts.set(text(name), text(content));
    return this;
  }

  /** A part that has been read, or a file by its path. It is empty if the host has none. */
  text(name = ""): string {
    return this.parts.get(name) ?? "";
  }

  /** The file at this path, or the files in this folder. */
  filesAt(path: string): [path: string, text: string][] {
    return [...this.parts].filter(([name]) => name === path || name.startsWith(`${path.replace(/\/$/, "")}/`));
  }

  flagsOf(unit: string): Flags {
    return flagsOfWords(this.text(unit).split("\0").filter(Boolean));
  }

  staticPod(name: string): StaticPod | undefined {
    const pod = parse(this.text(`/etc/kubernetes/manifests/${name}.yaml`)) as Pod | null;
    if (pod === null) return undefined;
    const [{ command = [], args = [], image, env = [], volumeMounts = [] }] = pod.spec.containers;
    const flags = flagsOfWords([...command, ...args].map((word) => String(word).replaceAll("$$", "$")));
    const mounts = volumeMounts.map(({ name: volume, mountPath }) => ({
      hostPath: pod.spec.volumes?.find((each) => each.name === volume)?.hostPath?.path ?? "",
      mountPath,
    }));
    return { flags, values: joined(flags), image, variables: env.map((each) => each.name), mounts };
  }
}

/** What a part of the cluster becomes in the stack file, and why it cannot be taken over, if it cannot. */
export class Findings {
  readonly obstacles: { where: string; what: string; fix: string }[] = [];
  readonly notes = new Set<string>();

  refuse(where: string, what: string, fix: string): undefined {
    if (!this.obstacles.some((each) => each.where === where && each.what === what))
      this.obstacles.push({ where, what, fix });
    return undefined;
  }
}

export const without = <T>(
  given: Readonly<Record<string, T>>,
  isDropped: (name: string, value: T) => boolean,
): Record<string, T> => Object.fromEntries(Object.entries(given).filter(([name, value]) => !isDropped(name, value)));

/** Keeps the fields for which `isKept` holds, at any depth. */
export function filtered(tree: unknown, isKept: (path: string, value: unknown) => boolean, above = ""): unknown {
  if (typeof tree !== "object" || tree === null || Array.isArray(tree)) return isKept(above, tree) ? tree : undefined;
  return Object.fromEntries(
    Object.entries(tree).map(([key, value]) => [key, filtered(value, isKept, above ? `${above}.${key}` : key)]),
  );
}

export const tagOf = (image: string): string | undefined => /:v?(\d+\.\d+\.\d+)[^/]*$/.exec(image)?.[1];
