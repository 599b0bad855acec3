import { Settings, nameFor, type Converted } from "./leftovers";

/** A k0s controller runs no workloads unless its role says so. */
const ROLES: Readonly<Record<string, string[]>> = {
  controller: ["control-plane"],
  "controller+worker": ["control-plane", "worker"],
  single: ["control-plane", "worker"],
  worker: ["worker"],
};

const loginOf = (host: Settings, at: string): Record<string, string | undefined> => ({
  address: host.text(`${at}.address`),
  user: host.text(`${at}.user`),
  port: host.text(`${at}.port`),
  privateKeyFile: host.text(`${at}.keyPath`),
});

export function fromK0sctl(content: unknown): Converted {
  const settings = new Settings(content);
  settings.take("apiVersion", "kind", "spec.k0s.config.apiVersion", "spec.k0s.config.kind");
  const left: string[] = [];
  const hosts = [settings.take("spec.hosts") ?? []].flat().map((given) => {
    const host = new Settings(given);
    const login = loginOf(host, host.text("openSSH.address") ? "openSSH" : "ssh");
    const address = host.text("privateAddress") ?? login.address ?? "";
    const name = host.text("hostname") ?? nameFor(address);
    const ssh = {
      ...login,
      address: login.address === address ? undefined : login.address,
      jump: loginOf(host, "ssh.bastion"),
    };
    const roles = ROLES[host.choice("role", Object.keys(ROLES)) ?? ""];
    left.push(...host.left().map((key) => `${name}: ${key}`));
    return [name, { address, roles, ssh }] as const;
  });
  const [api, network] = ["spec.k0s.config.spec.api", "spec.k0s.config.spec.network"];
  const kubernetes = {
    version: settings.text("spec.k0s.version")?.replace(/^v|\+.*/g, ""),
    podSubnet: settings.text(`${network}.podCIDR`),
    serviceSubnet: settings.text(`${network}.serviceCIDR`),
    cni: settings.choice(`${network}.provider`, ["calico", "custom"])?.replace("custom", "none"),
    endpoint: { address: settings.text(`${api}.externalAddress`), port: settings.text(`${api}.port`) },
    apiServer: { extraSans: settings.take(`${api}.sans`), extraArgs: settings.take(`${api}.extraArgs`) },
    kubeProxy: { mode: settings.choice(`${network}.kubeProxy.mode`, ["iptables", "ipvs", "nftables"]) },
    dns: { domain: settings.text(`${network}.clusterDomain`) },
  };
  const config = { "slipway:hosts": Object.fromEntries(hosts), "slipway:kubernetes": kubernetes };
  return { tool: "k0sctl", config, left: [...left, ...settings.left()] };
}
