import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runTool } from "../tools";
import type { Image } from "./archive";
import { withLayout, withSpace } from "./layout";
import { nameIn } from "./names";

export interface RegistryAccess {
  /** With its port, and any path that its repositories go under. */
  readonly address: string;
  readonly user?: string;
  readonly password?: string;
  readonly ca?: string;
}

export const hostOf = ({ address }: Pick<RegistryAccess, "address">): string => address.replace(/\/.*/, "");

export function dockerConfig(access: Omit<RegistryAccess, "ca">): string {
  const auth = Buffer.from(`${access.user}:${access.password}`).toString("base64");
  return JSON.stringify({ auths: access.user === undefined ? {} : { [hostOf(access)]: { auth } } });
}

/** The login travels in a private file. With none, the user's own Docker logins apply. */
export function crane(access: RegistryAccess, words: readonly string[], bundle?: string): Promise<string> {
  return withSpace((folder) => {
    writeFileSync(join(folder, "config.json"), dockerConfig(access));
    writeFileSync(join(folder, "ca.crt"), access.ca ?? "");
    const env = {
      ...(access.user !== undefined && { DOCKER_CONFIG: folder }),
      ...(access.ca !== undefined && { SSL_CERT_FILE: join(folder, "ca.crt") }),
    };
    return runTool("crane", words, { bundle, env });
  });
}

export interface ImageOrder {
  readonly registry: RegistryAccess;
  readonly image: Image;
  readonly bundle?: string;
}

export async function isPushed({ registry, image, bundle }: ImageOrder): Promise<boolean> {
  try {
    return (
      (await crane(registry, ["digest", nameIn(registry.address, image.name)], bundle)).trim() ===
      image.descriptor.digest
    );
  } catch (error) {
    if (/MANIFEST_UNKNOWN|NAME_UNKNOWN|NOT_FOUND|404 Not Found/.test(String(error))) return false;
    throw error;
  }
}

export async function pushImage({ registry, image, bundle }: ImageOrder): Promise<void> {
  await withLayout(image, (folder) => crane(registry, ["push", folder, nameIn(registry.address, image.name)], bundle));
}
