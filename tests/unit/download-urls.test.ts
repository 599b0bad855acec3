import { coredns } from "../../core/config/addons/coredns";
import { ARCHITECTURES, artifactsOf, kubernetesArtifact, pauseImage } from "../../core/supply/artifacts";

const VERSIONS = {
  ...{ kubernetes: "1.35.4", etcd: "3.6.17", containerd: "2.3.9", runc: "1.4.5", cniPlugins: "1.9.1" },
  ...{ flannel: "0.28.4", calico: "3.31.7", coredns: "1.13.1", pause: "3.10.1" },
};

// These were compared with what kubespray downloads, and with where its checksum updater looks, in August 2026.
// Change one only after reading its publisher's release again.
describe.each(ARCHITECTURES)("on %s, Slipway asks where kubespray does for", (arch) => {
  const own = ({ url, sums }) => [url, sums].map((each) => each.replaceAll("{arch}", arch));

  test.each(["kubeadm", "kubectl", "kubelet"])("%s", (program) => {
    const url = `https://dl.k8s.io/release/v1.35.4/bin/linux/${arch}/${program}`;
    expect(own(kubernetesArtifact(VERSIONS.kubernetes, program))).toEqual([url, `${url}.sha256`]);
  });

  test.each([
    ["etcd", "etcd-io/etcd", `etcd-v3.6.17-linux-${arch}.tar.gz`, "SHA256SUMS"],
    ["runc", "opencontainers/runc", `runc.${arch}`, "runc.sha256sum"],
    [
      "containerd",
      "containerd/containerd",
      `containerd-static-2.3.9-linux-${arch}.tar.gz`,
      `containerd-static-2.3.9-linux-${arch}.tar.gz.sha256sum`,
    ],
    [
      "cniPlugins",
      "containernetworking/plugins",
      `cni-plugins-linux-${arch}-v1.9.1.tgz`,
      `cni-plugins-linux-${arch}-v1.9.1.tgz.sha256`,
    ],
  ])("%s", (name, repository, ...files) => {
    const folder = `https://github.com/${repository}/releases/download/v${VERSIONS[name]}`;
    expect(own(artifactsOf(VERSIONS)[name])).toEqual(files.map((file) => `${folder}/${file}`));
  });
});

test("the images have the names that kubespray and kubeadm pull", () => {
  expect(pauseImage(VERSIONS)).toBe("registry.k8s.io/pause:3.10.1");
  expect(coredns.images(VERSIONS.coredns)).toEqual(["registry.k8s.io/coredns/coredns:v1.13.1"]);
});
