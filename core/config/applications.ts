/** The keys of `slipway:registry`, `slipway:modules` and `slipway:externalCluster`. */
import { parse } from "yaml";
import { z } from "zod";
import type { Applications, ExternalRegistry, InternalRegistry } from "./application-settings";
import { certificates, pathValue, textOrFile } from "./files";
import { named, section } from "./sections";
import * as is from "./values";

export const REGISTRY_IMAGE = "docker.io/library/registry:3.0.0";
export const REGISTRY_NAMESPACE = "slipway-registry";
export const BUSYBOX_IMAGE = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1";

export const imageName = is.matching(
  /^[a-z\d][a-z\d.:-]*(\/[a-z\d][a-z\d._-]*)*(:\w[\w.-]{0,127})?(@sha256:[\da-f]{64})?$/,
  "Use an image's name, as in example.com/team/app:1.2",
);

const registryHost = is.scalar("Use HOST, HOST:PORT or HOST/PATH, as in registry.example.com/team", (text) => {
  const [host = "", ...path] = text.replace(/^https:\/\/|\/+$/gi, "").split("/");
  const name = is.asRegistryName(host);
  return name && path.every((part) => /^[a-z\d][a-z\d._-]*$/.test(part)) ? [name, ...path].join("/") : undefined;
});

const hostAndPort = is.scalar("Write HOST:PORT, as in db.example.com:5432", (text) =>
  /:0*[1-9]\d*$/.test(text) ? is.asRegistryName(text) : undefined,
);

const size = is.scalar("Use a size with its unit, as in 50Gi", (text) => {
  const [, number, unit] = /^([1-9]\d*)\s*([MGT])i?B?$/i.exec(text) ?? [];
  return unit && `${number}${unit.toUpperCase()}i`;
});

const hasClusters = z.object({ clusters: z.array(z.unknown()).min(1) });

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function applicationSchemas(directory: string) {
  const fix = "Give a kubeconfig's text, or its path";
  const kubeconfig = textOrFile(directory, fix, /\n|^\s*\{/, (text) => {
    const content: unknown = parse(text);
    hasClusters.parse(content);
    return JSON.stringify(content);
  });
  return {
    externalCluster: section({ kubeconfig: kubeconfig.optional(), context: is.line.optional() }).optional(),
    registry: section({
      type: is.oneOf(["internal", "external"]).optional(),
      host: registryHost.optional(),
      user: is.matching(/^[^\s:]+$/, "Use a name with no space or colon").optional(),
      password: is.password.optional(),
      ca: certificates(directory).optional(),
      nodePort: is.port.optional(),
      namespace: is.dnsLabel.optional(),
      image: imageName.optional(),
      persistence: section({
        hostPath: is.hostPath.optional(),
        node: is.dnsName.optional(),
        storageClass: is.dnsName.optional(),
        size: size.optional(),
        existingClaim: is.dnsName.optional(),
      }).optional(),
    }).optional(),
    modules: section({
      directory: pathValue(directory).prefault("modules"),
      install: is.list(is.dnsLabel).default(["all"]),
      namespace: is.dnsLabel.default("default"),
      createNamespace: is.yesOrNo.default(true),
      skipLoadImages: is.yesOrNo.default(false),
      crdTimeoutSeconds: is.whole(1, 3600).default(60),
      timeoutSeconds: is.whole(1, 7200).default(600),
      ingressDomainSuffix: is.dnsName.optional(),
      serviceDependencies: named(
        "Use letters, digits, - and _",
        (key) => /^[\w-]+$/.exec(key)?.[0],
        hostAndPort,
      ).default({}),
      probeImage: imageName.default(BUSYBOX_IMAGE),
      secretValues: named(
        "Use a module's name",
        (key) => is.dnsLabel.safeParse(key).data,
        z.record(z.string(), z.unknown(), { error: "Write a mapping of the chart's values" }),
      ).default({}),
    }).optional(),
  };
}

type Schemas = ReturnType<typeof applicationSchemas>;
type Keys = { readonly [Key in keyof Schemas]?: z.output<Schemas[Key]> };

function registryOf(keys: NonNullable<Keys["registry"]>): InternalRegistry | ExternalRegistry {
  const { host, user, password, ca } = keys;
  if (keys.type === "external") return { type: "external", host: host ?? "", user, password, ca };
  const {
    hostPath = "/var/lib/slipway-registry",
    node,
    storageClass,
    size = "",
    existingClaim,
  } = keys.persistence ?? {};
  return {
    type: "internal",
    host,
    user: user ?? "admin",
    password: password ?? "",
    nodePort: keys.nodePort ?? 30500,
    namespace: keys.namespace ?? REGISTRY_NAMESPACE,
    image: keys.image ?? REGISTRY_IMAGE,
    persistence: existingClaim ? { existingClaim } : storageClass ? { storageClass, size } : { hostPath, node },
  };
}

export function resolveApplications({ registry, modules }: Keys): Applications {
  const isSet = registry !== undefined && Object.keys(registry).length > 0;
  const install = [...new Set(modules?.install)].sort();
  return {
    ...(isSet && { registry: registryOf(registry) }),
    ...(modules && { modules: { ...modules, install: install.join() === "all" ? "all" : install } }),
  };
}
