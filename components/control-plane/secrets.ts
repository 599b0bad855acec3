import * as pulumi from "@pulumi/pulumi";
import type { Cluster, Host, KeyPair } from "../../core/config";
import { apiServerPort, nodeEndpoint } from "../../core/config/endpoint";
import type { EtcdCluster } from "../etcd-cluster";
import type { PkiAuthority } from "../pki-authority";
import type { Payload } from "../steps/spec";
import { PKI, kubeconfigPath } from "./flags";
import { encryptionConfig } from "./render";

interface PendingFile {
  readonly path: string;
  readonly content: pulumi.Output<string>;
  readonly mode?: string;
}

const open = (name: string, content: pulumi.Output<string>): PendingFile => ({
  path: `${PKI}/${name}`,
  content,
  mode: "644",
});
const closed = (name: string, content: pulumi.Output<string>): PendingFile => ({ path: `${PKI}/${name}`, content });
const pair = (name: string, { cert, key }: pulumi.Output<KeyPair>): PendingFile[] => [
  open(`${name}.crt`, cert),
  closed(`${name}.key`, key),
];

/** Of the CAs' keys a control plane gets only the cluster's, with which it signs the kubelets' certificates. */
export function controlPlaneSecrets(
  cluster: Cluster,
  host: Host,
  pki: PkiAuthority,
  etcd: EtcdCluster,
  encryptionKey: pulumi.Output<string>,
): pulumi.Output<Payload> {
  const { ca, frontProxyCa } = pki.authorities;
  const ownServer = `https://127.0.0.1:${apiServerPort(cluster)}`;
  const files: PendingFile[] = [
    open("ca.crt", ca.cert),
    closed("signer.key", ca.key),
    open("front-proxy-ca.crt", frontProxyCa.cert),
    open("etcd/ca.crt", etcd.client.ca),
    open("sa.pub", pki.serviceAccountKey.publicKeyPem),
    closed("sa.key", pki.serviceAccountKey.privateKeyPem),
    closed("encryption.yaml", encryptionKey.apply(encryptionConfig)),
    ...pair("apiserver", pki.leaf(`${host.name}-apiserver`)),
    ...pair("apiserver-kubelet-client", pki.leaf("kubelet-client")),
    ...pair("apiserver-etcd-client", etcd.client),
    ...pair("front-proxy-client", pki.leaf("front-proxy-client")),
    ...["controller-manager", "scheduler", "super-admin"].map((name) => ({
      path: kubeconfigPath(name),
      content: pki.kubeconfig(name, ownServer),
    })),
    { path: kubeconfigPath("admin"), content: pki.kubeconfig("admin", nodeEndpoint(cluster)) },
  ];
  return pulumi.output({ files });
}
