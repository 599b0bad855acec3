/** The least that an install could take: the files of a finished one are copied, and its processes started. */
import { eventually } from "../support/bench";
import { attempt, succeed } from "../support/project";

const PACK = `cd /; { sed -n 's/^file //p' /var/lib/slipway/owned/*; echo /var/lib/kubelet/pki; } | sort -u | tar -c --ignore-failed-read -T - 2>/dev/null`;
const KUBECTL = "kubectl --kubeconfig /etc/kubernetes/super-admin.conf";

export async function copyFilesOf(bench, addresses) {
  for (const address of addresses) {
    await succeed(
      attempt([
        "bash",
        "-c",
        '"${@:1}" >"$0"',
        bench.path(`${address}.tar`),
        ...bench.machine(address).exec("bash", "-c", PACK),
      ]),
    );
  }
}

/** The first three are the control planes. */
export async function floor(bench, addresses, reached) {
  const [controlPlanes, [first]] = [addresses.slice(0, 3), addresses];
  const onAll = (hosts, script) => Promise.all(hosts.map((address) => bench.on(address, script)));
  await Promise.all(
    addresses.map(async (address) => {
      await bench.install(address, "curl ca-certificates iproute2 iptables haproxy");
      await succeed(
        attempt([
          "bash",
          "-c",
          '"${@:1}" <"$0"',
          bench.path(`${address}.tar`),
          ...bench.machine(address).exec("tar", "-xC", "/"),
        ]),
      );
      await bench.on(address, "systemctl daemon-reload; systemctl start slipway-kernel containerd slipway-haproxy");
    }),
  );
  reached("packages and files");
  await onAll(controlPlanes, "mv /etc/etcd/{started,first-start}.env; systemctl start etcd kube-apiserver");
  await eventually(() => bench.on(first, "curl -fsk https://127.0.0.1:6443/readyz"));
  await bench.on(first, `for file in /etc/kubernetes/slipway/[!c]*.yaml; do ${KUBECTL} apply -f $file; done`);
  reached("the API");
  await onAll(controlPlanes, "systemctl start kube-controller-manager kube-scheduler");
  await onAll(
    addresses,
    "mkdir -p /run/flannel /etc/cni/net.d /etc/kubernetes/manifests; systemctl start kubelet kube-proxy; systemctl start --no-block flanneld",
  );
  await bench.on(first, `${KUBECTL} wait --for=condition=Ready nodes --all --timeout=180s`);
  reached("six Ready nodes");
}
