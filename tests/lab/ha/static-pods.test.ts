import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../../support/bench";
import { ADDRESS, openCluster } from "../../support/layouts";
import { needing } from "../../support/needs";
import { succeed } from "../../support/project";
import { object } from "../../support/workload";

const CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem";
const admission = (kind, spec) => object("admissionregistration.k8s.io/v1", kind, "no-reports", spec);
const NO_REPORTS = [
  admission("ValidatingAdmissionPolicy", {
    matchConstraints: {
      resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["nodes/status"] }],
    },
    validations: [{ expression: "!('system:nodes' in request.userInfo.groups)" }],
  }),
  admission("ValidatingAdmissionPolicyBinding", { policyName: "no-reports", validationActions: ["Deny"] }),
];

needing("root")("a control plane under kubeadm whose kubelet sees its Node before it has reported", () => {
  let bench;
  const on = (command) => bench.on(ADDRESS.m1, command);
  const allocatable = async () =>
    JSON.parse(await bench.kubectl("get", "node", "m1", "-o", "jsonpath={.status.allocatable}"));

  beforeAll(async () => {
    bench = await openCluster(["m1"], { method: "kubeadm", endpoint: {} });
    await succeed(bench.up());
  });
  afterAll(() => bench.close());

  test("keeps its static pods, and then reports its own resources", async () => {
    const reported = await allocatable();
    const { clusterId } = JSON.parse(
      await succeed(bench.run(["pulumi", "stack", "output", "record", "--show-secrets"])),
    );
    const processes = () => on("pidof kube-apiserver kube-controller-manager kube-scheduler || true");
    const before = await processes();

    // In an install this is a race. Here the report is held back, and the certificate is there as the kubelet starts.
    await succeed(bench.apply(...NO_REPORTS));
    await on(`systemctl stop kubelet
      mv ${CERTIFICATE}{,.late}
      mkdir -p /run/systemd/system/kubelet.service.d
      printf '[Service]\\nExecStartPre=-/bin/mv ${CERTIFICATE}.late ${CERTIFICATE}\\n' >/run/systemd/system/kubelet.service.d/late.conf
      systemctl daemon-reload`);
    const empty = JSON.stringify({ status: { capacity: null, allocatable: null } });
    await bench.kubectl("patch", "node", "m1", "--subresource=status", "--type=merge", "--patch", empty);
    await sleep(3000);
    await on(`printf '\\n#slipway\\nsecret-revision=1 secret-digest=1' |
      bash /var/lib/slipway/scripts/prompt.sh step=prompt cluster=${clusterId} node=m1 revision=1: digest=1`);
    await sleep(20_000);
    expect(await on("journalctl --unit kubelet | grep -E 'preempt|admission denied' || true")).toBe("");
    expect(await processes()).toBe(before);

    await bench.kubectl("delete", "validatingadmissionpolicybinding", "no-reports");
    await eventually(async () => expect(await allocatable()).toEqual(reported));
  });
});
