import type { Text } from "../config";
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

export function flagsOf(flags: Text): string[] {
  return Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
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
}

export function serviceFile({ name, description, command, expand, unit = [], service = [], mode }: Service): HostFile {
  const words = [...command.map(unitWord), ...(expand === undefined ? [] : [`$${expand}`])];
  const isDaemon = !service.includes("Type=oneshot");
  const lines = [
    ...["[Unit]", `Description=${description}`, "Wants=network-online.target", "After=network-online.target"],
    ...["StartLimitIntervalSec=0", ...unit, ""],
    ...["[Service]", `ExecStart=${words.join(" \\\n  ")}`, ...service],
    ...(isDaemon ? ["Restart=always", "RestartSec=2", "LimitNOFILE=1048576"] : []),
    ...["", "[Install]", "WantedBy=multi-user.target", ""],
  ];
  return { path: `/etc/systemd/system/${name}.service`, mode, content: lines.join("\n") };
}
