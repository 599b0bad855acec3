import { dnsAddress, type Cluster, type Host, type Settings } from "../../../core/config";
import { gatesOf } from "../../../core/config/feature-gates";
import { filesReadBy } from "../../../core/config/program-files";
import { overlay } from "../../../core/config/overlay";
import type { Facts } from "../../../core/plan";
import { kernelCommand } from "../runtime/render";
import { downloadSettings, programArtifact } from "../../../core/supply/artifacts";
import { toYaml } from "../../../core/steps/objects";
import type { HostFile, StepSpec } from "../../../core/steps/spec";
import { flagsOf, serviceFile } from "../../../core/steps/systemd";

const CONFIG = "/var/lib/kubelet/config.yaml";
const KUBECONFIG = "/etc/kubernetes/kubelet.conf";
export const BOOTSTRAP_KUBECONFIG = "/etc/kubernetes/bootstrap-kubelet.conf";
export const CA = "/etc/kubernetes/pki/ca.crt";

function config(cluster: Cluster, host: Host): Settings {
  const featureGates = gatesOf(cluster, "kubelet");
  const defaults = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: { anonymous: { enabled: false }, webhook: { enabled: true }, x509: { clientCAFile: CA } },
    authorization: { mode: "Webhook" },
    cgroupDriver: "systemd",
    clusterDNS: [dnsAddress(cluster)],
    clusterDomain: cluster.kubernetes.dns.domain,
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
    rotateCertificates: true,
    serverTLSBootstrap: true,
    staticPodPath: "/etc/kubernetes/manifests",
    ...(Object.keys(featureGates).length > 0 && { featureGates }),
  };
  return overlay(defaults, host.kubeletConfig);
}

function unit(cluster: Cluster, host: Host): HostFile {
  const flags = {
    config: CONFIG,
    kubeconfig: KUBECONFIG,
    "bootstrap-kubeconfig": BOOTSTRAP_KUBECONFIG,
    "hostname-override": host.name,
    "node-ip": host.address,
    ...host.kubeletArgs,
  };
  return serviceFile({
    name: "kubelet",
    description: "kubelet",
    mode: "600",
    command: ["/usr/local/bin/kubelet", ...flagsOf(flags)],
    reads: filesReadBy(cluster, host, "kubelet"),
    unit: ["Wants=containerd.service", "After=containerd.service"],
    service: [
      `ExecStartPre=${kernelCommand(cluster, host).join(" ")}`,
      // The kubelet writes it again from the bootstrap file and its own certificate, and so follows a new endpoint.
      `ExecStartPre=/bin/rm -f ${KUBECONFIG}`,
    ],
  });
}

/** What the script appends, unless the stack file has chosen. */
function hostSettings(
  { kubeletConfig }: Host,
  { resolvConf = "/etc/kubernetes/resolv.conf", inContainer }: Facts,
): string {
  return [
    "resolvConf" in kubeletConfig ? "" : `resolvConf: ${resolvConf}\n`,
    "failSwapOn" in kubeletConfig || !inContainer ? "" : "failSwapOn: false\n",
  ].join("");
}

export function kubeletStep(cluster: Cluster, host: Host): StepSpec {
  const content = toYaml(config(cluster, host));
  return {
    name: "kubelet",
    settings: {
      version: cluster.kubernetes.version,
      ...downloadSettings(cluster, [programArtifact(cluster, "kubelet")]),
    },
    files: [{ path: CONFIG, mode: "600", content }, unit(cluster, host)],
    written: (facts) => [{ path: CONFIG, content: content + hostSettings(host, facts) }],
  };
}

/** Kubelets ask for a new serving certificate long before the old one ends, and nobody else would approve it. */
export function approverStep(): StepSpec {
  const timer = "[Timer]\nOnActiveSec=1min\nOnUnitActiveSec=1min\n\n[Install]\nWantedBy=timers.target\n";
  return {
    name: "approver",
    files: [
      { path: "/etc/systemd/system/slipway-approve.timer", content: timer },
      serviceFile({
        name: "slipway-approve",
        description: "Approve the certificate requests that match the inventory",
        command: ["/bin/bash", "/usr/local/lib/slipway/approve.sh"],
        service: ["Type=oneshot", "SuccessExitStatus=75", "LogLevelMax=notice", "SyslogLevel=notice"],
      }),
    ],
  };
}
