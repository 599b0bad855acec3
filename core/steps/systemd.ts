import type { Flags, Text } from "../config";
import { pairsOf } from "../config/extra-args";
import type { HostFile } from "./spec";

/** One word of a unit's command line, safe from systemd's own escapes, specifiers and variables. */
export function unitWord(text: string): string {
  if (/^[\w./:=,@+-]+$/.test(text)) return text;
  const escaped = text.replace(/[\\"]/g, "\\$&").replace(/[%$]/g, "$&$&");
  return `"${escaped.replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}

export function environmentFile(variables: Text): string {
  return Object.entries(variables)
    .map(([name, value]) => `${name}="${value.replace(/[\\"$`]/g, "\\$&")}"\n`)
    .join("");
}

export function flagsOf(flags: Flags): string[] {
  return pairsOf(flags).map(([name, value]) => `--${name}=${value}`);
}

export interface Service {
  readonly name: string;
  readonly description: string;
  readonly command: readonly string[];
  /** Variables that hold more words for the command. */
  readonly expand?: string;
  /** More lines for `[Unit]` and `[Service]`. */
  readonly unit?: readonly string[];
  readonly service?: readonly string[];
  readonly mode?: string;
  /** The user's files that restart it. A unit restarts for each file that it names, so a comment is enough. */
  readonly reads?: readonly { readonly path: string }[];
}

export function serviceFile(given: Service): HostFile {
  const { name, description, command, expand, unit = [], service = [], mode, reads = [] } = given;
  const words = [...command.map(unitWord), ...(expand === undefined ? [] : [`$${expand}`])];
  const isDaemon = !service.includes("Type=oneshot");
  const lines = [
    ...["[Unit]", `Description=${description}`, "Wants=network-online.target", "After=network-online.target"],
    ...["StartLimitIntervalSec=0", ...unit, ...reads.map(({ path }) => `# Reads ${path}`), ""],
    ...["[Service]", `ExecStart=${words.join(" \\\n  ")}`, ...service],
    ...(isDaemon ? ["Restart=always", "RestartSec=2", "LimitNOFILE=1048576"] : []),
    ...["", "[Install]", "WantedBy=multi-user.target", ""],
  ];
  return { path: `/etc/systemd/system/${name}.service`, mode, content: lines.join("\n") };
}
