import { z } from "zod";
import { addonsSchema } from "./addons/schema";
import { accessSchema } from "./addons/access";
import { applicationSchemas } from "./applications";
import { backupSchema } from "./backup-schema";
import { extraArgs } from "./extra-args";
import { kubelet, kubernetesSchema } from "./kubernetes-schema";
import { hostSettingsShape } from "./host-settings";
import { certificates, pathValue, privateKey, signingKey } from "./files";
import { machinesSchema, vmSchema } from "./machines-schema";
import { infraSchema, openshiftSchema } from "./openshift";
import { SECRET } from "./secrets";
import { anyMapping, named, section } from "./sections";
import * as is from "./values";

export const MOST_HOSTS = 1000;

const labels = named(
  "Use a Kubernetes label key, as in zone or example.com/rack",
  (key) => (is.isLabelKey(key) ? key : undefined),
  is.labelValue,
);

function asNodeName(key: string): string | undefined {
  if (/^\d[\d.]*$/.test(key)) {
    const example = `node-${key.split(".").filter(Boolean).join("-")}`;
    throw new is.Mistake(
      `Programs take a name of only digits and dots for an IP address: add a letter, as in ${example}`,
    );
  }
  return key.length <= 63 ? is.asDnsName(key) : undefined;
}

const runtime = section({
  type: is
    .matching(/^io\.containerd\.[\w.-]+$/, "Use a shim's name, as in io.containerd.runsc.v1")
    .default("io.containerd.runc.v2"),
  binary: is.hostPath.optional(),
  options: anyMapping.default({}),
  nodeSelector: labels.default({}),
});
const web = is.url(["http", "https"]);

/**
 * Every stack key. Paths are relative to `directory`. Nothing is required here: `resolve` reports what is missing, so
 * that a file can be read again without its bad values and the rules across keys still run.
 */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function stackSchema(directory: string) {
  const hop = {
    address: is.sshName.optional(),
    port: is.port.optional(),
    user: is.matching(/^[^\s:-][^\s:]*$/, "Use an account's name").optional(),
    privateKey: is
      .exact("Give the key's text here, or its path as privateKeyFile", (text) =>
        text === SECRET || text.includes("PRIVATE KEY-----") ? text : undefined,
      )
      .optional(),
    privateKeyFile: pathValue(directory).optional(),
    passphrase: is.password.optional(),
    password: is.password.optional(),
    hostKey: is.hostKey.optional(),
  };
  const ssh = section({ ...hop, sudoPassword: is.password.optional(), jump: section(hop).optional() }).prefault({});
  const pair = { cert: certificates(directory).optional(), key: privateKey(directory).optional() };
  const ca = certificates(directory).optional();
  const host = section({
    address: is.address.optional(),
    roles: is.list(is.role).optional(),
    count: is.whole(1, MOST_HOSTS).optional(),
    skip: is.list(is.whole(1, MOST_HOSTS)).default([]),
    labels: labels.default({}),
    taints: is.list(is.taint).default([]),
    dataDir: is.hostPath.optional(),
    ssh,
    kubelet,
    ...hostSettingsShape(directory),
    existing: is.yesOrNo.default(false),
    vm: vmSchema.optional(),
    macAddress: is.macAddress.optional(),
    installDisk: is.matching(/^\/dev\/[\w.:+@/-]+$/, "Use a disk's path, as in /dev/sda").optional(),
    interface: is.matching(/^[\w.-]{1,15}$/, "Use an interface's name, as in eno1").optional(),
  });
  const registry = section({
    mirrors: is.list(web).default([]),
    ca,
    username: is.line.optional(),
    password: is.password.optional(),
  });
  return section({
    ssh,
    network: section({
      subnet: is.subnet.optional(),
      gateway: is.address.optional(),
      dns: is.list(is.address).default([]),
      searchDomain: is.dnsName.optional(),
    }).prefault({}),
    hosts: named(
      "A node's name has at most 63 letters, digits, hyphens and dots, and no part of it starts or ends with a hyphen",
      asNodeName,
      host,
    ).default({}),
    machines: machinesSchema(directory),
    host: section(hostSettingsShape(directory)).prefault({}),
    kubernetes: kubernetesSchema(directory).prefault({}),
    access: accessSchema,
    addons: addonsSchema,
    openshift: openshiftSchema(directory).optional(),
    infra: infraSchema.optional(),
    ...applicationSchemas(directory),
    etcd: section({
      version: is.version("3.6.17", ">=3.5.10 <3.8.0", "etcd 3.5.10 to 3.7").optional(),
      user: is.matching(/^[a-z_][a-z\d_-]{0,30}$/, "Use an account's name, as in etcd").optional(),
      external: section({ endpoints: is.list(is.url(["https"])).optional(), ca, ...pair }).optional(),
      extraArgs,
      backup: backupSchema(directory).optional(),
    }).prefault({}),
    containerd: section({
      version: is.version("2.3.9", "^2.0.0", "containerd 2").optional(),
      runcVersion: is.version("1.4.5", "^1.2.0", "runc 1.2 and later").optional(),
      cniPluginsVersion: is.version("1.9.1", "^1.3.0", "CNI plugins 1.3 and later").optional(),
      crictlVersion: z
        .union(
          [is.oneOf(["none"]), is.version("1.37.0", "^1.33.0", "crictl 1.33 and later")],
          'Write none, or a version from 1.33 on, as in "1.37.0"',
        )
        .optional(),
      config: anyMapping.default({}),
      runtimes: named(
        "Use at most 63 letters, digits and hyphens",
        (key) => is.dnsLabel.safeParse(key).data,
        runtime,
      ).default({}),
      registries: named("Use a registry's host, with :PORT if it has one", is.asRegistryName, registry).default({}),
    }).prefault({}),
    downloads: section({
      mirror: web.optional(),
      packages: web.optional(),
      packagesKey: signingKey(directory).optional(),
      binaries: pathValue(directory).optional(),
      bundle: pathValue(directory).optional(),
      checksums: named("Use a file's name or URL", (key) => key || undefined, is.sha256).default({}),
      proxy: z
        .union([z.literal(SECRET), is.url(["http", "https"], { login: true })], "Use an http:// or https:// URL")
        .optional(),
      noProxy: is.list(is.matching(/^[\w.*:/-]+$/, "Use one name, address or range per item")).default([]),
    }).prefault({}),
    pki: section({
      ca: section(pair).optional(),
      etcdCa: section(pair).optional(),
      frontProxyCa: section(pair).optional(),
      serviceAccountKey: privateKey(directory).optional(),
      generation: is.whole(1, 10000).default(1),
      validityHours: is.whole(1, 87600).optional(),
    }).prefault({}),
    upgrade: section({
      maxUnavailable: is
        .matching(/^([1-9]\d{0,3}|([1-9]\d?|100)%)$/, "Use a number of workers, or a share as in 20%")
        .default("20%"),
      drainTimeout: is.matching(/^(?=.*[1-9])(\d+[hms])+$/, "Use a time above zero, as in 90s or 5m").default("5m"),
      deleteUnmanagedPods: is.yesOrNo.default(false),
    }).prefault({}),
    takeOver: is.yesOrNo.default(false),
    protect: is.yesOrNo.default(false),
    allowRemoval: is.list(is.scalar("Use one host's name per item, as in worker-3", is.asDnsName)).default([]),
  });
}

export type StackKeys = z.output<ReturnType<typeof stackSchema>>;
