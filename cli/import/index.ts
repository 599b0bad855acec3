import { existsSync } from "node:fs";
import { Refusal, loadCluster, refuse, refuseIfAny, type Hop, type Problem, type Settings } from "../../core/config";
import { localPath } from "../../core/config/files";
import { isMapping, overlay } from "../../core/config/overlay";
import { SECRET, isSecret } from "../../core/config/secrets";
import * as is from "../../core/config/values";
import { withSessions } from "../../core/inspect/ssh";
import type { StackFileCopy } from "../../core/supply/backup-file";
import { stackText } from "../init";
import { hop } from "../init/ansible";
import { pruned } from "../init/leftovers";
import { pulumi } from "../stack";
import { fileOf, hasStackFile, putStackFileBack } from "../stack-file-copy";
import { readCluster } from "./cluster";
import { Findings } from "./reader";

interface Options {
  readonly stack: string;
  readonly user?: string;
  readonly port?: string;
  readonly key?: string;
  readonly jump?: string;
  readonly podSubnet?: string;
}

function checked<T>(where: string, value: is.Value<T>, given?: string): T | undefined {
  const { data, error } = value.safeParse(given);
  return given === undefined
    ? undefined
    : (data ?? refuse(where, `"${given}" is not valid`, error?.issues[0]?.message ?? ""));
}

/** Gives the config with a stand-in for each secret, so that none is ever in a file unencrypted. */
function withoutSecrets(value: unknown, path: readonly string[], secrets: StackFileCopy["secrets"][number][]): unknown {
  if (Array.isArray(value)) return value.map((item, index) => withoutSecrets(item, [...path, String(index)], secrets));
  if (isMapping(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, withoutSecrets(item, [...path, key], secrets)]),
    );
  if (typeof value !== "string" || !isSecret(path.map((key) => key.replace("slipway:", "")))) return value;
  secrets.push({ path, text: value });
  return { secure: SECRET };
}

/** A setting that the stack file's own rules refuse cannot be taken over either. */
function problemsIn(config: Settings): readonly Problem[] {
  try {
    return (loadCluster(config, "."), []);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.problems.map((problem) => ({
      ...problem,
      fix: `Change that in the running cluster first. In a stack file: ${problem.fix}`,
    }));
  }
}

export async function importCluster(given: string, options: Options): Promise<void> {
  const { stack } = options;
  if (!existsSync("Pulumi.yaml")) refuse("Pulumi.yaml", "it is not in this folder", "Run slipway init first");
  if (hasStackFile(stack))
    refuse(fileOf(stack), "it exists, and nothing was written", "Move it away, or give another --stack");
  const { SLIPWAY_SSH_PASSWORD: password, SLIPWAY_SUDO_PASSWORD: sudoPassword } = process.env;
  const jump = options.jump === undefined ? undefined : hop(options.jump);
  const ssh = {
    ...{ user: options.user, port: checked("--port", is.port, options.port), privateKeyFile: options.key },
    ...{ password: password || undefined, sudoPassword: sudoPassword || undefined },
    jump: jump && ({ ...jump, port: checked("--jump", is.port, jump.port as string | undefined) } as Hop),
  };
  const login = {
    ...ssh,
    address: checked("the address", is.sshName, given) ?? "",
    privateKeyFile: options.key && localPath(".", options.key),
  };
  await pulumi({}, "whoami");

  const findings = new Findings();
  const found = await withSessions((sessions) => readCluster(login, sessions, findings));
  const podSubnet =
    (found["slipway:kubernetes"] as Settings | undefined)?.podSubnet ??
    checked("--pod-subnet", is.subnet, options.podSubnet);
  const isWhole = Object.keys(found).length > 0;
  if (isWhole && podSubnet === undefined)
    findings.refuse("the cluster", "only its network knows the pods' range", "Give that as --pod-subnet");
  const config = pruned(
    overlay({ "slipway:ssh": ssh }, overlay(found, { "slipway:kubernetes": { podSubnet } })),
  ) as Settings;
  refuseIfAny([...findings.obstacles, ...(isWhole ? problemsIn(config) : [])]);

  const secrets: StackFileCopy["secrets"][number][] = [];
  const text = stackText(withoutSecrets(config, [], secrets) as object);
  await pulumi({ stack }, "stack", "select", "--create");
  await putStackFileBack(stack, { text, secrets });
  const hosts = Object.keys(config["slipway:hosts"] as object).length;
  console.log(
    [
      `It describes the cluster's ${hosts} hosts, and none of them was changed. The network stays your own.`,
      ...findings.notes,
    ].join("\n  - "),
  );
  console.log(
    "\nFrom here:\n  npx slipway plan    says what the takeover will do\n  npx slipway up      takes the cluster over, one host at a time",
  );
}
