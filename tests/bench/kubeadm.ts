/** The peer: plain `kubeadm init` and `join`, driven over SSH with as much in parallel as kubeadm allows. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scriptText } from "../../core/steps/scripts";
import { artifactsOf, kubernetesArtifact } from "../../core/supply/artifacts";
import { ARCHITECTURE } from "../../core/supply/source";
import { publishImage } from "../../lab/supply/images";
import { registries } from "../../lab/supply/registries";
import { stockOf } from "../../lab/supply/stock";
import { LAB_VERSIONS } from "../../lab/supply/versions";
import { succeed } from "../support/project";

const SCRIPT = readFileSync(join(__dirname, "kubeadm.sh"), "utf8");

/** Slipway runs etcd under systemd, so the mirror has no image of it otherwise. */
export async function publishEtcdImage() {
  const files = { "usr/local/bin/etcd": join(await registries.programs("etcd", LAB_VERSIONS.etcd), "etcd") };
  await publishImage(stockOf("registries"), { name: "etcd", tag: LAB_VERSIONS.etcd, files });
}

/** The first three hosts are the control planes. */
export async function installByKubeadm(bench, hosts) {
  const [first, second, third, ...workers] = Object.values(hosts);
  const mirror = `http://${first.replace(/\d+$/, "1")}:8700`;
  const urlOf = ({ url }) => url.replace("https:/", mirror).replaceAll("{arch}", ARCHITECTURE);
  const { containerd, runc, cniPlugins, flannel } = artifactsOf(LAB_VERSIONS);
  const settings = {
    ...{ first, mirror, version: LAB_VERSIONS.kubernetes, etcd: LAB_VERSIONS.etcd, pause: LAB_VERSIONS.pause },
    ...{ containerd: urlOf(containerd), runc: urlOf(runc), plugins: urlOf(cniPlugins), flannel: urlOf(flannel) },
    programs: urlOf(kubernetesArtifact(LAB_VERSIONS.kubernetes, "kubelet")).replace(/\/kubelet$/, ""),
    cni_list: btoa(scriptText("cni-list.sh")),
  };
  const assignments = Object.entries(settings).map((pair) => pair.join("="));
  const ssh = [
    "ssh",
    "-F",
    "none",
    "-i",
    bench.place.path("key"),
    "-o",
    "StrictHostKeyChecking=no",
    "-o",
    "UserKnownHostsFile=/dev/null",
  ];
  const on = (address, ...words) =>
    succeed(
      bench.run([...ssh, `root@${address}`, "env", ...assignments, `address=${address}`, "bash", "-s", ...words], {
        input: SCRIPT,
      }),
    );

  const prepared = new Map(
    Object.values(hosts).map((address) => [
      address,
      on(address, "prepare", workers.includes(address) ? "" : "kubectl"),
    ]),
  );
  await prepared.get(first);
  const login = await on(first, "init");
  const joins = async (address, role) => {
    await prepared.get(address);
    await on(address, "join", role);
  };
  // etcd takes one learner at a time.
  const controlPlanes = joins(second, "control-plane").then(() => joins(third, "control-plane"));
  const networks = [
    controlPlanes.then(() => Promise.all([second, third].map((address) => on(address, "network", login)))),
    on(first, "network", login),
  ];
  await Promise.all([
    ...networks,
    ...workers.map((address) => joins(address, "worker").then(() => on(address, "network", login))),
  ]);
  await on(first, "finish");
}
