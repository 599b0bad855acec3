/** What the add-ons' projects publish. As in releases.ts, nothing here may come from Slipway's own table. */
import type { GoBuild } from "./go";
import type { Image } from "./images";

export interface AddonImage extends Pick<Image, "entrypoint" | "command" | "user"> {
  /** With its registry. Its tag is the version after a "v". */
  readonly name: string;
  /** Where its Dockerfile puts the program, which has that name in the build too. */
  readonly program: string;
}

export interface AddonRelease {
  readonly images?: readonly AddonImage[];
  /** What makes their programs where the images cannot be pulled. */
  readonly build?: GoBuild | { readonly conda: string };
  /** Files of a GitHub repository, which its Go module holds too. */
  readonly files?: { readonly repository: string; readonly module: string; readonly paths: readonly string[] };
}

const GATEWAY_KINDS = [
  ...["backendtlspolicies", "gatewayclasses", "gateways", "grpcroutes"],
  ...["httproutes", "listenersets", "referencegrants", "tlsroutes"],
];

export const ADDON_RELEASES: Readonly<Record<string, AddonRelease>> = {
  "network-policy": {
    images: [
      { name: "registry.k8s.io/networking/kube-network-policies", program: "bin/netpol", command: ["/bin/netpol"] },
    ],
    build: { name: "kube-network-policies", renames: ["cmd", "netpol"] },
  },
  metrics: {
    images: [
      {
        name: "registry.k8s.io/metrics-server/metrics-server",
        program: "metrics-server",
        entrypoint: ["/metrics-server"],
        user: "65534",
      },
    ],
    build: { name: "metrics-server" },
  },
  storage: {
    images: [
      {
        name: "docker.io/rancher/local-path-provisioner",
        program: "usr/bin/local-path-provisioner",
        command: ["local-path-provisioner"],
      },
    ],
    build: { name: "local-path-provisioner" },
  },
  "load-balancer": {
    images: ["controller", "speaker"].map((program) => ({
      name: `quay.io/metallb/${program}`,
      program,
      entrypoint: [`/${program}`],
    })),
    build: { name: "metallb" },
    files: {
      repository: "metallb/metallb",
      module: "go.universe.tf/metallb",
      paths: ["config/manifests/metallb-native.yaml"],
    },
  },
  "gateway-api": {
    files: {
      repository: "kubernetes-sigs/gateway-api",
      module: "sigs.k8s.io/gateway-api",
      paths: GATEWAY_KINDS.map((kind) => `config/crd/standard/gateway.networking.k8s.io_${kind}.yaml`),
    },
  },
  ingress: {
    images: [{ name: "docker.io/library/traefik", program: "usr/local/bin/traefik", entrypoint: ["/entrypoint.sh"] }],
    build: { conda: "traefik" },
  },
};
