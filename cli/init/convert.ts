import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { documentsOf } from "../../components/applications/modules/catalog";
import { refuse, type Settings } from "../../core/config";
import { readText } from "../../core/config/files";
import { isMapping } from "../../core/config/overlay";
import { fromAnsible } from "./ansible";
import { readInventory } from "./inventory";
import { fromK0sctl } from "./k0sctl";
import { kubeasz } from "./kubeasz";
import { kubespray } from "./kubespray";
import { pruned, type Converted } from "./leftovers";

const USUAL_NAMES = [
  "k0sctl.yaml",
  "k0sctl.yml",
  "hosts.yaml",
  "hosts.yml",
  "inventory.yaml",
  "inventory.yml",
  "inventory.ini",
  "hosts.ini",
  "hosts",
  "inventory",
];
const FIX = "Give a kubespray or kubeasz inventory, its folder, or a k0sctl.yaml";
const IMPORT =
  "If its cluster is running, use slipway import. For a new one, start from slipway init --example highly-available";
const OPENSHIFT = "Start from slipway init --example openshift";

const OTHER_FORMATS: readonly (readonly [sign: RegExp, name: string, fix: string])[] = [
  [/apiVersion"?: *["']?kubekey\./, "a KubeKey file", IMPORT],
  [/apiVersion"?: *["']?kubeone\./, "a KubeOne file", IMPORT],
  [/apiVersion"?: *["']?kubeadm\./, "a kubeadm configuration", IMPORT],
  [/^baseDomain:|^kind: *["']?AgentConfig/m, "a configuration of OpenShift's installer", OPENSHIFT],
  [/^\[OSEv3/m, "an inventory of OpenShift 3", OPENSHIFT],
  [/^apiVersion: *["']?k0s\./m, "k0s's own configuration with no hosts", "Give the k0sctl.yaml that goes with it"],
];

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

async function read(file: string): Promise<Converted> {
  if (statSync(file).size > 1e6) refuse(file, "it is larger than 1 MB", FIX);
  const text = readText(file);
  if (text.includes("\0")) refuse(file, "it is not UTF-8 text", "Save it as UTF-8");
  if (text.startsWith("$ANSIBLE_VAULT"))
    refuse(file, "it is encrypted", "Give a copy that ansible-vault decrypt has opened");
  if (/apiVersion"?: *["']?k0sctl\./.test(text)) {
    const documents = documentsOf(text, file).filter(isMapping);
    const cluster = documents.find(({ apiVersion }) => String(apiVersion).startsWith("k0sctl."));
    if (cluster)
      return fromK0sctl(
        cluster,
        documents.filter((each) => each !== cluster),
      );
  }
  const [, name, fix = ""] = OTHER_FORMATS.find(([sign]) => sign.test(text)) ?? [];
  if (name !== undefined) refuse(file, `it is ${name}, which is not converted`, fix);

  const inventory = await readInventory(file);
  const variables = [...inventory.hosts.values()].flatMap(Object.keys);
  const tool = inventory.groups.has("kube_master") || variables.includes("CLUSTER_NETWORK") ? kubeasz : kubespray;
  const groups = Object.values(tool.roles).flat();
  if (!groups.some((group) => inventory.groups.get(group)?.length))
    refuse(file, `it has no host in any of the groups ${groups.join(", ")}`, FIX);
  const extra = join(dirname(file), "config.yml");
  const over: unknown = tool === kubeasz && isFile(extra) ? documentsOf(readText(extra), extra)[0] : {};
  return fromAnsible(tool, inventory, (over ?? {}) as Settings);
}

export async function convert(path: string): Promise<Converted> {
  const [file, ...others] = (isFile(path) ? [path] : USUAL_NAMES.map((name) => join(path, name))).filter(isFile);
  const { tool, config, left } = await read(file ?? refuse("--from", `there is no inventory at ${path}`, FIX));
  const unread = others.map(
    (other) => `Only ${file} was read, and not ${other}. Name that with --from if it is the one.`,
  );
  return { tool, config: pruned(config) ?? {}, left: [...unread, ...left] };
}
