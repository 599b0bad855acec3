/** The automated checks of the CIS Kubernetes Benchmark 1.12, by their numbers, on one host that has every role. */
const ETC = "/etc/kubernetes";
const unitOf = (name) => `/etc/systemd/system/${name}.service`;

async function flagsOf(on, program) {
  const words = (await on(`tr '\\0' '\\n' </proc/$(pgrep -xo ${program.slice(0, 15)})/cmdline`)).split("\n");
  expect(words.length).toBeGreaterThan(4);
  return Object.fromEntries(
    words.flatMap((word) => (word.startsWith("--") ? [/^--([^=]*)=?(.*)/.exec(word).slice(1)] : [])),
  );
}

/** Gives whether each passes. It reads the running processes, and asks the kubelet for the settings in force. */
export async function cisResults(on, { method, node }) {
  const programs = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];
  const [api, manager, scheduler, etcd] = await Promise.all([...programs, "etcd"].map((name) => flagsOf(on, name)));
  const kubelet = JSON.parse(
    await on(`kubectl --kubeconfig ${ETC}/admin.conf get --raw /api/v1/nodes/${node}/proxy/configz`),
  ).kubeletconfig;
  const results = {};
  const files = async (ofMode, ofOwner, paths, allowed = 0o600, owner = "root:root") => {
    const found = (await on(`stat -c '%a %U:%G' ${paths}`)).split("\n").map((line) => line.split(" "));
    if (ofMode) results[ofMode] = found.every(([mode]) => (parseInt(mode, 8) & ~allowed) === 0);
    results[ofOwner] = found.every(([, each]) => each === owner);
  };
  // Where there is no static pod, the unit is what starts the program.
  const starters = [
    ...programs.map((name) => (method === "kubeadm" ? `${ETC}/manifests/${name}.yaml` : unitOf(name))),
    unitOf("etcd"),
  ];
  for (const [index, path] of starters.entries()) await files(`1.1.${2 * index + 1}`, `1.1.${2 * index + 2}`, path);
  await files("1.1.11", "1.1.12", etcd["data-dir"], 0o700, "etcd:etcd");
  await files("1.1.13", "1.1.14", `${ETC}/admin.conf ${ETC}/super-admin.conf`);
  await files("1.1.15", "1.1.16", scheduler.kubeconfig);
  await files("1.1.17", "1.1.18", manager.kubeconfig);
  await files(undefined, "1.1.19", `$(find ${ETC}/pki)`);
  await files("4.1.1", "4.1.2", unitOf("kubelet"));
  await files("4.1.5", "4.1.6", `${ETC}/kubelet.conf`);
  await files("4.1.9", "4.1.10", "/var/lib/kubelet/config.yaml");

  const has = (flags, ...names) => names.every((name) => Boolean(flags[name]));
  const lists = (flag, item) => (api[flag] ?? "").split(",").includes(item);
  const metrics = (await on("ss -Hltn 'sport = :10249' | awk '{ print $4 }'")).split("\n");
  return {
    ...results,
    "1.2.2": !has(api, "token-auth-file"),
    "1.2.4": has(api, "kubelet-client-certificate", "kubelet-client-key"),
    "1.2.5": has(api, "kubelet-certificate-authority"),
    "1.2.6": has(api, "authorization-mode") && !lists("authorization-mode", "AlwaysAllow"),
    "1.2.7": lists("authorization-mode", "Node"),
    "1.2.8": lists("authorization-mode", "RBAC"),
    "1.2.10": !lists("enable-admission-plugins", "AlwaysAdmit"),
    "1.2.12": !lists("disable-admission-plugins", "ServiceAccount"),
    "1.2.13": !lists("disable-admission-plugins", "NamespaceLifecycle"),
    "1.2.14": lists("enable-admission-plugins", "NodeRestriction"),
    "1.2.15": api.profiling === "false",
    "1.2.16": has(api, "audit-log-path"),
    "1.2.17": api["audit-log-maxage"] >= 30,
    "1.2.18": api["audit-log-maxbackup"] >= 10,
    "1.2.19": api["audit-log-maxsize"] >= 100,
    "1.2.21": api["service-account-lookup"] !== "false",
    "1.2.22": has(api, "service-account-key-file"),
    "1.2.23": has(api, "etcd-certfile", "etcd-keyfile"),
    "1.2.24": has(api, "tls-cert-file", "tls-private-key-file"),
    "1.2.25": has(api, "client-ca-file"),
    "1.2.26": has(api, "etcd-cafile"),
    "1.2.30": api["service-account-extend-token-expiration"] === "false",
    "1.3.2": manager.profiling === "false",
    "1.3.3": manager["use-service-account-credentials"] === "true",
    "1.3.4": has(manager, "service-account-private-key-file"),
    "1.3.5": has(manager, "root-ca-file"),
    "1.3.6": !manager["feature-gates"]?.includes("RotateKubeletServerCertificate=false"),
    "1.3.7": manager["bind-address"] === "127.0.0.1",
    "1.4.1": scheduler.profiling === "false",
    "1.4.2": scheduler["bind-address"] === "127.0.0.1",
    "2.1": has(etcd, "cert-file", "key-file"),
    "2.2": etcd["client-cert-auth"] === "true",
    "2.3": !("auto-tls" in etcd),
    "2.4": has(etcd, "peer-cert-file", "peer-key-file"),
    "2.5": etcd["peer-client-cert-auth"] === "true",
    "2.6": !("peer-auto-tls" in etcd),
    "4.2.1": kubelet.authentication.anonymous.enabled === false,
    "4.2.2": kubelet.authorization.mode === "Webhook",
    "4.2.3": has(kubelet.authentication.x509, "clientCAFile"),
    "4.2.6": kubelet.makeIPTablesUtilChains === true,
    "4.2.10": kubelet.rotateCertificates === true,
    "4.3.1": metrics.every((address) => address === "127.0.0.1:10249"),
  };
}
