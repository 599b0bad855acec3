import type { Problem, Proxmox, Site, VmHost } from "../config";
import type { Guest, ProxmoxFacts } from "./proxmox-facts";
import type { RecordedVm, SiteRecord } from "./record";
import type { Change, Shape } from "./vm-changes";

export interface PlannedVm extends Omit<RecordedVm, "birth"> {
  readonly instanceId: string;
  readonly host: VmHost;
  readonly shape: Shape;
  /** Not set while it is yet to be made. */
  readonly guest?: Guest;
  readonly changes: readonly Change[];
  /** Set if it is to be cloned: the storage on the template's node that takes the clone first. */
  readonly cloneStore?: string;
}

/** A file of the image store, on a node that sees it. */
export interface StoredImage {
  readonly node: string;
  readonly volume: string;
}

export interface ImagePlan {
  /** By node: the volume from which its new VMs' disks are imported. */
  readonly volumes: ReadonlyMap<string, string>;
  readonly downloads: readonly StoredImage[];
  /** Copies of an image that the stack file no longer names. */
  readonly stale: readonly StoredImage[];
}

export interface VmPlan {
  readonly vms: readonly PlannedVm[];
  /** By host name. */
  readonly places: ReadonlyMap<string, RecordedVm>;
  readonly images: ImagePlan;
  readonly template?: Guest;
  readonly birthSettings: Readonly<Record<string, string>>;
  readonly offlineVms: SiteRecord["offlineVms"];
  readonly warnings: readonly Problem[];
}

export interface VmPlanInput {
  readonly cluster: Site;
  readonly proxmox: Proxmox;
  readonly clusterId: string;
  readonly record?: SiteRecord;
  readonly facts: ProxmoxFacts;
  /** Differs in each run, and becomes the instance ID of each VM that the run makes. */
  readonly nonce: string;
}
