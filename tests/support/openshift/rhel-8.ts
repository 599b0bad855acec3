/**
 * Makes a Debian host refuse what RHEL 8 lacks: systemd 239 has no --timestamp, dnsmasq 2.79 none of 2.81's options, and
 * HAProxy 1.8 no log to a file descriptor. Its bash is a real 4.4.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { conda } from "../../../lab/supply/registries";

const NEWER = "tftp-single-port|dhcp-ignore-clid";
const WRAPPERS = {
  systemctl: '[[ $* != *--timestamp* ]] || { echo "unrecognized option" >&2; exit 1; }; exec /usr/bin/systemctl "$@"',
  dnsmasq: `[[ $1 != --help ]] || { /usr/sbin/dnsmasq --help | grep -vE '${NEWER}'; exit; }
    ! grep -E '${NEWER}' "\${@: -1}" && exec /usr/sbin/dnsmasq "$@"`,
  haproxy: `! grep -E 'log (stdout|stderr|fd@)|format raw' "\${@: -1}" && exec /usr/sbin/haproxy "$@"`,
  getconf: '[[ $1 != GNU_LIBC_VERSION ]] || exec echo glibc 2.28; exec /usr/bin/getconf "$@"',
};

export async function makeLikeRhel8(bench, address) {
  await bench.install(address, "haproxy dnsmasq-base libreadline8");
  const bash = readFileSync(join(await conda("4.4.18", "bash"), "bash"));
  const programs = Object.entries(WRAPPERS).map(([name, text]) => [name, Buffer.from(`#!/bin/bash\n${text}\n`)]);
  await bench.on(
    address,
    `systemctl disable --quiet --now haproxy; rm /etc/os-release
    printf 'ID="rocky"\\nID_LIKE="rhel centos fedora"\\nVERSION_ID="8.10"\\n' >/etc/os-release; cd /usr/local/sbin
    ${[...programs, ["bash", bash]].map(([name, data]) => `base64 -d >${name} <<<${data.toString("base64")}`).join("\n")}
    chmod 755 ./*`,
  );
}
