/** A real etcd, API server and controller manager, on the lab's loopback, with OpenShift's CRDs. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { kubeconfig } from "../../../core/steps/kubeconfig";
import { registries } from "../../../lab/supply/registries";
import { LAB_VERSIONS } from "../../../lab/supply/versions";
import { eventually } from "../bench";
import { shared } from "../needs";
import { succeed } from "../project";

export const ADMIN_TOKEN = "admin-0f6c1d7e9a";
export const INGRESS = ["-n", "openshift-ingress-operator", "ingresscontroller/default"];

/** No schema of these is at hand, so they take any fields. */
export function looseCrd(group, kind, scope, plural = `${kind.toLowerCase()}s`) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group, scope, names: { kind, plural }, versions };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec,
  };
}

export const objectOf = (apiVersion, kind, name, more = {}, namespace = undefined) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...more,
});

export const releaseStatus = (version) => ({ desired: { version }, history: [{ state: "Completed", version }] });

export async function startControlPlane(bench, domain, version) {
  const [kubernetes, etcd] = await Promise.all(
    ["kubernetes", "etcd"].map((name) => registries.programs(name, LAB_VERSIONS[name])),
  );
  const request = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ca -keyout ca.key -out ca.crt
    -addext subjectAltName=DNS:api.${domain},DNS:api-int.${domain},IP:127.0.0.1`;
  await succeed(bench.run(request.split(/\s+/)));
  // As in OpenShift, the name `api` has a certificate of its own, which a user may replace.
  for (const ending of ["crt", "key"]) bench.write(`api.${ending}`, readFileSync(bench.path(`ca.${ending}`)));
  bench.write("tokens.csv", `${ADMIN_TOKEN},admin,admin,system:masters\n`);
  const configFor = (server) => kubeconfig(server, readFileSync(bench.path("ca.crt"), "utf8"), { token: ADMIN_TOKEN });
  bench.env.KUBECONFIG = bench.write("admin.conf", configFor("https://127.0.0.1:16443"));
  const start = (folder, line) => {
    const [program, ...flags] = line.split(/\s+/);
    const { child } = bench.launch([join(folder, program), ...flags]);
    bench.started.push({ kill: () => child.kill("SIGKILL") });
  };
  start(etcd, "etcd --unsafe-no-fsync --log-level=error");
  start(
    kubernetes,
    `kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --secure-port=16443 --advertise-address=192.0.2.1
    --tls-cert-file=ca.crt --tls-private-key-file=ca.key --token-auth-file=tokens.csv --tls-sni-cert-key=api.crt,api.key:api.${domain}
    --client-ca-file=ca.crt --kubelet-certificate-authority=ca.crt --kubelet-preferred-address-types=InternalIP
    --service-account-key-file=ca.crt --service-account-signing-key-file=ca.key --service-account-issuer=https://lab
    --disable-admission-plugins=ServiceAccount,TaintNodesByCondition --service-cluster-ip-range=172.30.0.0/16 --authorization-mode=RBAC`,
  );
  await eventually(() => bench.kubectl("get", "--raw", "/readyz"));
  start(
    kubernetes,
    `kube-controller-manager --kubeconfig=admin.conf --controllers=csrsigning,garbagecollector,disruption --leader-elect=false --secure-port=0
    --cluster-signing-cert-file=ca.crt --cluster-signing-key-file=ca.key`,
  );

  await bench.kubectl("apply", "--server-side", "-f", shared("openshift-crds"));
  const namespaces = ["config", "ingress", "ingress-operator", "monitoring", "image-registry", "logging"];
  await succeed(
    bench.apply(
      ...["ClusterVersion", "ClusterOperator", "OAuth"].map((kind) => looseCrd("config.openshift.io", kind, "Cluster")),
      looseCrd("operator.openshift.io", "DNS", "Cluster", "dnses"),
      ...namespaces.map((name) => objectOf("v1", "Namespace", `openshift-${name}`)),
    ),
  );
  await bench.kubectl(
    "create",
    "clusterrolebinding",
    "requests",
    "--clusterrole=system:node-bootstrapper",
    "--group=system:authenticated",
  );
  await bench.kubectl("wait", "--for=condition=Established", "crd", "--all");
  await eventually(() =>
    succeed(
      bench.apply(
        objectOf("config.openshift.io/v1", "ClusterVersion", "version", { status: releaseStatus(version) }),
        objectOf("config.openshift.io/v1", "OAuth", "cluster", { spec: {} }),
        objectOf("operator.openshift.io/v1", "DNS", "default", { spec: {} }),
        objectOf(
          "policy/v1",
          "PodDisruptionBudget",
          "router-default",
          { spec: { minAvailable: 1, selector: {} } },
          "openshift-ingress",
        ),
        objectOf("config.openshift.io/v1", "Scheduler", "cluster", { spec: { mastersSchedulable: false } }),
        objectOf(
          "operator.openshift.io/v1",
          "IngressController",
          "default",
          { spec: { replicas: 2 } },
          "openshift-ingress-operator",
        ),
        objectOf("imageregistry.operator.openshift.io/v1", "Config", "cluster", {
          spec: { replicas: 1, managementState: "Removed" },
        }),
      ),
    ),
  );
  return configFor(`https://api.${domain}:6443`);
}
