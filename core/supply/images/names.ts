export interface ImageName {
  readonly host: string;
  readonly path: string;
  /** With its colon, or empty. */
  readonly tag: string;
  /** With its @, or empty. */
  readonly digest: string;
}

/** Reads a name as Docker and containerd do. */
export function partsOf(name: string): ImageName {
  const [, repository = "", tag, digest = ""] = /^(.*?)(:[\w.-]+)?(@.*)?$/s.exec(name) ?? [];
  const [first = "", ...rest] = repository.split("/");
  const hasHost = rest.length > 0 && /[.:]|^localhost$/.test(first);
  const host = hasHost && first !== "index.docker.io" ? first : "docker.io";
  const path = hasHost ? rest.join("/") : repository;
  const isOfficial = host === "docker.io" && !path.includes("/");
  return { host, path: isOfficial ? `library/${path}` : path, tag: tag ?? (digest ? "" : ":latest"), digest };
}

export function fullImageName(name: string): string {
  const { host, path, tag, digest } = partsOf(name);
  return `${host}/${path}${digest || tag}`;
}

/** In another registry an image keeps its path and tag. */
export function nameIn(registry: string, name: string): string {
  const { path, tag, digest } = partsOf(name);
  return `${registry}/${path}${digest || tag}`;
}
