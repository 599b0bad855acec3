import type { Cluster, Host } from "../cluster";
import type { Manifest } from "../manifest";
import type { IsBroken, Problem } from "../problems";

export interface Listener {
  readonly program: string;
  readonly port: number;
  readonly protocol: "tcp" | "udp";
  /** Whether other hosts connect to it, so that a firewall must let them. */
  readonly open: boolean;
}

/** One row of the table of add-ons. It only describes, and `addon.sh` does the work for all of them. */
export interface Addon {
  /** The value of the label `slipway/addon` on its objects. State and clusters hold it, so it never changes. */
  readonly name: string;
  /** The name of its step, where that is not `addon-NAME`. */
  readonly step?: string;
  readonly title: string;
  /** The stack key that switches it on, less `slipway:`. */
  readonly key: string;
  /** @param isKept Whether the cluster is new, or has this add-on already. */
  isOn(cluster: Cluster, isKept: boolean): boolean;
  /** CoreDNS and Calico name the one among the cluster's own versions that is theirs. */
  readonly version: "coredns" | "calico" | { readonly default: string };
  /** The add-ons that its objects need, if they are on. */
  readonly after?: readonly string[];
  /** Upstream's files. Slipway knows the checksums of the default version's. */
  manifests?(version: string): { readonly url: string; readonly sha256?: string }[];
  /** Strategic merge patches for the objects in those files. */
  patches?(cluster: Cluster, version: string): Manifest[];
  objects?(cluster: Cluster, version: string): Manifest[];
  /** Those of the user's that its objects go in. They are made if they are missing, and never deleted. */
  namespaces?(cluster: Cluster): string[];
  /** Beside those that upstream's files name. */
  images?(version: string): string[];
  /** The OS packages that each node needs for it, as `needs` gives them. */
  readonly packages?: readonly string[];
  listeners?(cluster: Cluster, host: Pick<Host, "roles">): Listener[];
  problems?(cluster: Cluster, isBroken: IsBroken): Iterable<Problem>;
  /** Tells an object of the user's that does the same job. The kinds are as `kubectl get` takes them. */
  readonly twin?: { readonly kinds: readonly string[]; is(object: Manifest, cluster: Cluster): boolean };
  /** The custom resources among its objects, by their CRDs' names. */
  readonly customKinds?: readonly string[];
  /** The custom resources that its programs write, and that mean nothing without them. */
  readonly generatedKinds?: readonly string[];
  /** Those of the user's objects whose status holds an address that answers only while it is there. */
  readonly addressed?: readonly Selection[];
  /** The nftables table that its program leaves on each node when it is stopped. */
  readonly leftover?: { readonly table: string; readonly program: string };
  /** The function of `verify-addons.sh` that shows it at work. */
  readonly proof?: string;
}

type Selection = readonly [kind: string, jsonPathFilter: string];

export const ADDON_LABEL = "slipway/addon";
export const TRAEFIK_INGRESSES: Selection = ["ingresses.networking.k8s.io", '@.spec.ingressClassName=="traefik"'];
