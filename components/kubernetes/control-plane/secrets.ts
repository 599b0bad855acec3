import * as pulumi from "@pulumi/pulumi";
import type { Cluster, Host, KeyPair } from "../../../core/config";
import { apiServerPort, nodeEndpoint } from "../../../core/config/endpoint";
import type { PkiAuthority } from "../../pki";
import type { Keys } from "../../pki/keys";
import type { Payload } from "../../../core/steps/spec";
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
  keys: Keys,
  serviceAccountKey: PkiAuthority["serviceAccountKey"],
  encryptionKey: pulumi.Output<string>,
): pulumi.Output<Payload> {
  const external = cluster.etcd.external && pulumi.output(cluster.etcd.external);
  const ownServer = `https://127.0.0.1:${apiServerPort(cluster)}`;
  const files: PendingFile[] = [
    open("ca.crt", keys.trusted("ca")),
    ...pair("signer", keys.signer("ca")),
    open("front-proxy-ca.crt", keys.trusted("frontProxyCa")),
    open("etcd/ca.crt", external?.ca ?? keys.trusted("etcdCa")),
    open("sa.pub", serviceAccountKey.publicKeyPem),
    closed("sa.key", serviceAccountKey.privateKeyPem),
    closed(
      "encryption.yaml",
      encryptionKey.apply((key) => cluster.kubernetes.apiServer.encryptionConfig ?? encryptionConfig(key)),
    ),
    ...pair("apiserver", keys.leaf(`${host.name}-apiserver`)),
    ...pair("apiserver-kubelet-client", keys.leaf("kubelet-client")),
    ...pair("apiserver-etcd-client", external ?? keys.leaf("etcd-client")),
    ...pair("front-proxy-client", keys.leaf("front-proxy-client")),
    ...["controller-manager", "scheduler", "super-admin"].map((name) => ({
      path: kubeconfigPath(name),
      content: keys.kubeconfig(name, ownServer),
    })),
    { path: kubeconfigPath("admin"), content: keys.kubeconfig("admin", nodeEndpoint(cluster)) },
  ];
  return pulumi.output({ files });
}
