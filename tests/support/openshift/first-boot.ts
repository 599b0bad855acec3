import { readFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";

const FORWARDED = /^(ip|ifname|nameserver|vlan|bond|team|bridge|rd\.route|bootdev|net\.ifnames|ipv6\.disable)(=|$)/;

export const argumentOf = (words, name) =>
  words.findLast((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);

/**
 * The live system's kernel arguments that reach the installed one. coreos-installer-service forwards the network's, but
 * up to 0.25 `expand_config_files` loses them if the live system's own config has put a file into `installer.d`.
 */
export const firstBootArguments = (words) =>
  argumentOf(words, "ignition.config.url") ? [] : words.filter((word) => FORWARDED.test(word));

/** What the stand-in installer was given: `install-config.yaml`, the Scheduler, and then the extra manifests. */
export function installInputs(file = "bootstrap.ign") {
  const { source } = JSON.parse(readFileSync(file, "utf8")).storage.files[0].contents;
  const text = Buffer.from(source.split(",")[1], "base64").toString();
  return parseAllDocuments(text, { version: "1.1" }).map((document) => document.toJS());
}
