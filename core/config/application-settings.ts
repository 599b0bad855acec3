/** `slipway:registry` and `slipway:modules` after validation. */
export type Persistence =
  | { readonly hostPath: string; readonly node?: string }
  | { readonly storageClass: string; readonly size: string }
  | { readonly existingClaim: string };

export interface InternalRegistry {
  readonly type: "internal";
  /** A name or address that leads to the nodes. */
  readonly host?: string;
  readonly user: string;
  readonly password: string;
  readonly nodePort: number;
  readonly namespace: string;
  readonly image: string;
  readonly persistence: Persistence;
}

export interface ExternalRegistry {
  readonly type: "external";
  /** With its port, and the path that its repositories go under. */
  readonly host: string;
  readonly user?: string;
  readonly password?: string;
  readonly ca?: string;
}

export interface ModuleSettings {
  readonly directory: string;
  readonly install: "all" | readonly string[];
  readonly namespace: string;
  readonly createNamespace: boolean;
  readonly skipLoadImages: boolean;
  readonly crdTimeoutSeconds: number;
  readonly timeoutSeconds: number;
  readonly ingressDomainSuffix?: string;
  /** `HOST:PORT`, by a name of the user's. */
  readonly serviceDependencies: Readonly<Record<string, string>>;
  readonly probeImage: string;
  /** By module: values that are laid over its `values.yaml`. */
  readonly secretValues: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
}

/** What runs on top of a cluster. */
export interface Applications {
  readonly registry?: InternalRegistry | ExternalRegistry;
  readonly modules?: ModuleSettings;
}
