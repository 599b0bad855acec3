import { existsSync } from "node:fs";
import { utils } from "ssh2";
import { refuse } from "../core/config";
import { localPath, readText } from "../core/config/files";
import { quote } from "../core/inspect/shell";

const USUAL_KEYS = ["ed25519", "ecdsa", "rsa"].map((type) => `~/.ssh/id_${type}.pub`);

function publicKey(given?: string): string | undefined {
  const file = (given ? [given] : USUAL_KEYS).map((path) => localPath(".", path)).find((path) => existsSync(path));
  if (file === undefined) return given && refuse("--key", `${given} does not exist`, "Give a .pub file");
  const key = utils.parseKey(readText(file).trim());
  if (key instanceof Error) refuse("--key", `${file} is no SSH key (${key.message})`, "Give a .pub file");
  return `${key.type} ${key.getPublicSSH().toString("base64")}`;
}

export function initNode({ user, key: keyFile }: { user: string; key?: string }): void {
  if (!/^[a-z_][\w.-]{0,31}$/i.test(user)) refuse("--user", `"${user}" is not valid`, "Give an account's name");
  const key = publicKey(keyFile);
  // sudo skips a file with a dot in its name, and the last rule that matches wins.
  const rules = `/etc/sudoers.d/zz-slipway-${user.replaceAll(".", "_")}`;
  const keys = `~${user}/.ssh/authorized_keys`;
  const login = key
    ? [
        `install -d -m 700 -o ${user} ~${user}/.ssh`,
        `grep -qsF ${quote(key)} ${keys} || printf '\\n%s\\n' ${quote(key)} >>${keys}`,
        `chown ${user} ${keys} && chmod 600 ${keys}`,
      ]
    : [`# No public key was found. Give one with --key, or set a password with: passwd ${user}`];
  const lines = [
    "# Run these once on each host, as root.",
    "command -v sudo >/dev/null || apt-get install -y sudo || dnf install -y sudo",
    `id ${user} >/dev/null 2>&1 || useradd --create-home --shell /bin/bash ${user}`,
    ...login,
    `echo '${user} ALL=(root) NOPASSWD: ALL' >${rules} && chmod 440 ${rules}`,
    // sudo-rs does not know this setting, so it is written only where it is needed.
    `! grep -qrsE '^Defaults.*[[:space:],]requiretty' /etc/sudoers /etc/sudoers.d || echo 'Defaults:${user} !requiretty' >>${rules}`,
    "visudo -c",
  ];
  console.log(lines.join("\n"));
}
