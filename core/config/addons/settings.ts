export interface Switch {
  /** Not set where the stack file is silent, and the add-on's default then holds. */
  readonly enabled?: boolean;
  readonly version?: string;
}

/** `slipway:addons`. */
export interface AddonSettings {
  readonly networkPolicy?: Switch;
  readonly metrics?: Switch;
  readonly storage?: Switch & { readonly path?: string };
  /** Each address range is written as FIRST-LAST. */
  readonly loadBalancer?: Switch & { readonly addresses: readonly string[] };
  readonly ingress?: Switch & { readonly address?: string; readonly gatewayApi?: Switch };
}
