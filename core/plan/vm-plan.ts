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
}

export interface PlannedImage {
  readonly fileName: string;
  /** Those that read this copy. The first downloads it. */
  readonly nodes: readonly string[];
}

export interface VmPlan {
  readonly vms: readonly PlannedVm[];
  /** By host name. */
  readonly places: ReadonlyMap<string, RecordedVm>;
  readonly images: readonly PlannedImage[];
  readonly template?: Guest;
  readonly birthSettings: Readonly<Record<string, string>>;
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
