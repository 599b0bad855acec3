/** The one way in which a value reaches a shell. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new RangeError("A shell argument cannot hold a NUL");
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export interface Account {
  readonly user: string;
  readonly sudoPassword?: string;
}

const PAYLOAD_DELIMITER = "#slipway";
/** Skips what `rootInput` put before the payload. */
export const READ_PAYLOAD = `sed "1,/^${PAYLOAD_DELIMITER}\\$/d"`;

/** Debian 13's sudo-rs reads 8 KiB along with the password and drops them, so that much padding follows the first line. */
const WITH_PASSWORD = `{ IFS= read -r line; printf "%s\\n%8192s\\n" "$line" ""; cat; } | sudo -k -S -p "" "$@"`;

export function asRoot({ user, sudoPassword }: Account, command: string): string {
  if (user === "root") return command;
  return sudoPassword === undefined ? `sudo -n ${command}` : `sh -c ${quote(WITH_PASSWORD)} sudo ${command}`;
}

/** sudo reads the password only if it wants one, so a delimiter tells the command where its own input starts. */
export function rootInput({ user, sudoPassword }: Account, payload: string): string {
  return `${user === "root" ? "" : (sudoPassword ?? "")}\n\n${PAYLOAD_DELIMITER}\n${payload}`;
}

/** One argument per line, because Pulumi shows a change line by line. */
export function withArguments(command: string, values: readonly string[]): string {
  return [command, ...values.map(quote)].join(" \\\n  ");
}

/** A command that runs the payload as a bash script. Nothing is written to disk, and no command in it can read the rest of the script from stdin. */
export function scriptFromInput(values: readonly string[]): string {
  return withArguments(`bash -c ${quote(`eval "$(${READ_PAYLOAD})"`)} slipway`, values);
}
