/**
 * The stack's state, from which the plan learns what Pulumi will delete. It also serves for aliases.
 * Pulumi takes a resource whose component has a new name or parent for a new one, and deletes the old one last. Where
 * both stand for one thing, that deletes the thing. So such a resource finds its former URN in the state, for an alias.
 */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { messageOf } from "../core/config";
import { isPulumiCli } from "../core/plan/deletes";
import { resourceName } from "../core/plan/urn";
import { ancestry } from "../core/steps/processes";

/** As `pulumi stack export` prints it, so its secrets are still encrypted. */
export interface StoredResource {
  readonly urn: pulumi.URN;
  readonly type: string;
  readonly parent?: pulumi.URN;
  /** Its URN, "::" and its ID. */
  readonly provider?: string;
  readonly deletedWith?: pulumi.URN;
  readonly retainOnDelete?: boolean;
  readonly inputs?: Readonly<Record<string, unknown>>;
  readonly outputs?: Readonly<Record<string, unknown>>;
}

export const ownStackName = (): string => [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");

/** The SDK gives a program only its stack's outputs, so this asks the CLI that runs it. */
async function exportState(): Promise<readonly StoredResource[]> {
  const [cli] = ancestry().find(({ words }) => isPulumiCli(words))?.words ?? [];
  if (cli === undefined) return [];
  const words = ["stack", "export", "--stack", ownStackName(), "--non-interactive"];
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  try {
    const { stdout } = await promisify(execFile)(cli, words, { env, maxBuffer: Infinity });
    return (JSON.parse(stdout) as { deployment?: { resources?: StoredResource[] } }).deployment?.resources ?? [];
  } catch (error) {
    const risk = "so the plan lacks what is deleted, and a component with a new name or parent needs an alias";
    void pulumi.log.warn(`Slipway cannot read this stack's state, ${risk}. ${messageOf(error)}`);
    return [];
  }
}

let exported: Promise<readonly StoredResource[]> | undefined;

export const storedResources = (): Promise<readonly StoredResource[]> => (exported ??= exportState());

/** Those that a cluster's stages have declared, each with its name less the cluster's. */
export async function ownResources(cluster: string): Promise<(StoredResource & { readonly name: string })[]> {
  return (await storedResources())
    .filter(({ parent }) => resourceName(parent) === cluster)
    .map((each) => ({ ...each, name: resourceName(each.urn).slice(cluster.length + 1) }));
}

export const providerOf = ({ provider }: StoredResource): pulumi.URN | undefined =>
  provider?.slice(0, provider.lastIndexOf("::"));

/** Gives the empty alias, which changes nothing, unless exactly one URN fits. */
export function aliasAmong(urns: readonly (pulumi.URN | undefined)[]): pulumi.URN | pulumi.Alias {
  return (new Set(urns).size === 1 ? urns[0] : undefined) ?? {};
}

/** An alias to the one URN that `pick` gives among the stored resources. */
export async function formerUrn(
  pick: (stored: StoredResource) => pulumi.URN | false | undefined,
): Promise<pulumi.URN | pulumi.Alias> {
  return aliasAmong((await storedResources()).flatMap((stored) => pick(stored) || []));
}
