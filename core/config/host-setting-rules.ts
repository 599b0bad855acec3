import type { HostSettingKeys } from "./host-settings";
import { keyProblem, type Problem } from "./problems";

const PKI = "(ca|signer|sa|front-proxy-(ca|client)|apiserver(-(kubelet|etcd)-client)?|etcd/ca)\\.(crt|key|pub)";
const UNITS = "etcd|containerd|flanneld|kubelet|kube-(apiserver|controller-manager|scheduler|proxy)";

/** What Slipway or the cluster writes, and so would fight over. */
export const OWN_PATHS = new RegExp(
  `^/(${[
    "(var/lib|usr/local/lib|etc/kubernetes)/slipway(/.*)?",
    `etc/kubernetes/pki/(${PKI}|(encryption|authentication)\\.yaml)`,
    "etc/kubernetes/((super-)?admin|controller-manager|scheduler|(bootstrap-)?kubelet|flannel|kube-proxy|resolv)\\.conf",
    "etc/kubernetes/(kubeadm|audit-policy|slipway-admission|kube-proxy|flannel)\\.(yaml|json|env)",
    "etc/kubernetes/(patches/.*|manifests/kube-(apiserver|controller-manager|scheduler)\\.yaml)",
    "etc/etcd/(pki/(ca|member)\\..*|[\\w-]+\\.env)",
    "etc/(containerd/(config\\.toml|environment)|crictl\\.yaml|cni/net\\.d/10-flannel\\.conflist)",
    "var/lib/kubelet/((instance-)?config\\.yaml|pki/.*)",
    `etc/systemd/system/(${UNITS})\\.service`,
    `usr/local/s?bin/(${UNITS}|etcd(ctl|utl)|kube(ctl|adm)|runc|ctr|crictl|containerd-shim-runc-v2)`,
    "etc/(systemd|sysctl\\.d|modules-load\\.d|haproxy|keepalived|NetworkManager|udev)/.*slipway.*",
  ].join("|")})$`,
);

/** kernel.sh raises each to this, and would undo a lower value at each start of the kubelet. */
const LEAST_SYSCTLS = {
  "net.ipv4.ip_forward": 1,
  "net.bridge.bridge-nf-call-iptables": 1,
  "fs.inotify.max_user_instances": 8192,
  "fs.inotify.max_user_watches": 524288,
};

/** @param key Where these settings are, as in `host` or `hosts.worker`. */
export function* hostSettingProblems(key: string, settings: HostSettingKeys): Iterable<Problem> {
  for (const [index, { path, text, source, restart }] of settings.files.entries()) {
    const problem = (what: string, fix: string): Problem => keyProblem(`${key}.files[${index}]`, what, fix);
    if (path === undefined) yield problem("it has no path", "Give the file's path on the host");
    else if (OWN_PATHS.test(path))
      yield problem(`Slipway writes ${path} itself`, "Use the stack file's key for that setting, or another path");
    else if (/^\/(dev|proc|run|sys|tmp)\//.test(path))
      yield problem(`the system does not keep ${path}`, "Use a path under /etc or /opt");
    else if (/^\/etc\/(chrony\/)?chrony\.conf$/.test(path) && settings.ntpServers.length > 0)
      yield problem(`ntpServers writes ${path}`, "Keep one of them");
    else if (settings.files.findIndex((other) => other.path === path) < index)
      yield problem(`${path} is listed twice`, "Keep one");
    if ((text === undefined) === (source === undefined))
      yield problem(
        `it has ${text === undefined ? "neither text nor source" : "both text and source"}`,
        "Give one of them",
      );
    for (const name of restart.filter((each) => /^(slipway-|flanneld$)/.test(each)))
      yield problem(`${name} reads no file of yours`, "Take it out of restart");
  }
  for (const [name, least] of Object.entries(LEAST_SYSCTLS)) {
    const value = settings.sysctls[name];
    if (Number(value) < least)
      yield keyProblem(
        `${key}.sysctls.${name}`,
        `it is ${value}, but Slipway sets at least ${least} for pods`,
        "Remove it",
      );
  }
}
