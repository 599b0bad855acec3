/** The images that a cluster of kubeadm's runs and Slipway's does not. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { withScratch } from "../../../core/supply/cache";
import { run } from "../../../core/supply/run";
import { publishImage } from "../../../lab/supply/images";
import { registries } from "../../../lab/supply/registries";
import { stockOf } from "../../../lab/supply/stock";
import { C_LIBRARY, SYSTEM } from "../../../lab/supply/system";

const IPTABLES = /^(iptables|libxtables12|libip[46]tc2|libmnl0|libnftnl11|libnetfilter-conntrack3|libnfnetlink0)_/;
export const NETWORK_IMAGE = "registry.k8s.io/own-network:1";

export async function publishKubeadmImages(versions) {
  const program = async (component, name) => ({
    [`usr/local/bin/${name}`]: join(await registries.programs(component, versions[component]), name),
  });
  const root = stockOf("registries");
  await publishImage(root, { name: "etcd", tag: `${versions.etcd}-0`, files: await program("etcd", "etcd") });
  await withScratch(async (layer) => {
    for (const file of readdirSync(join(SYSTEM, "packages")).filter((name) => IPTABLES.test(name)))
      await run(["dpkg-deb", "--extract", join(SYSTEM, "packages", file), layer]);
    const links = Object.fromEntries([
      ...["iptables", "iptables-save", "iptables-restore"].map((name) => [`usr/sbin/${name}`, "xtables-nft-multi"]),
      ...["sh", "sed", "sleep", "cat", "mv"].map((name) => [`bin/${name}`, "busybox"]),
    ]);
    // iptables' statistic match needs libm, which lies beside libc.
    const math = Object.entries(C_LIBRARY).map((paths) => paths.map((path) => path.replace("/libc.", "/libm.")));
    const base = { ...C_LIBRARY, ...Object.fromEntries(math), "bin/busybox": join(SYSTEM, "extras/bin/busybox") };
    const publish = (name, tag, files) =>
      publishImage(root, { name, tag, layers: [layer], links, files: { ...base, ...files } });
    await publish("kube-proxy", `v${versions.kubernetes}`, await program("kubernetes", "kube-proxy"));
    await publish("own-network", "1", await program("flannel", "flanneld"));
  });
}
