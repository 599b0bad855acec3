import { createPrivateKey, generateKeyPairSync, hkdfSync } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { PrivateKey } from "@pulumi/tls";
import { refuse } from "../../core/config";
import { ifKnown } from "../outputs";
import { sha256 } from "../../core/steps/spec";
import { newKey } from "./issue";

/** Stands for the ID in the preview of a stack that has none yet. No host's owner file can hold it. */
const NO_ID_YET = "(new)";

/**
 * The stack's first resource, which outlives a failed first run. The cluster ID comes from its public half, and every
 * derived secret from its private half.
 */
export class ClusterIdentity extends pulumi.ComponentResource {
  private readonly key: PrivateKey;
  private login?: PrivateKey;

  constructor(
    private readonly prefix: string,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:ClusterIdentity", prefix, {}, opts);
    this.key = newKey(`${prefix}-identity`, this);
    this.registerOutputs();
  }

  async clusterId(): Promise<string> {
    const publicKey = await ifKnown(this.key.publicKeyPem);
    if (publicKey !== undefined) return sha256(publicKey).slice(0, 12);
    if (pulumi.runtime.isDryRun()) return NO_ID_YET;
    return refuse(`${this.prefix}-identity`, "this run has not made it", "Run pulumi up without --target or --exclude");
  }

  /** A key to log in to new machines with. The preview of a stack that has none yet gets one that opens nothing. */
  async sshKey(): Promise<string> {
    this.login ??= newKey(`${this.prefix}-ssh`, this);
    const throwaway = (): string =>
      generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" }).toString();
    return (await ifKnown(this.login.privateKeyPem)) ?? throwaway();
  }

  /** Encrypts the snapshots that leave the hosts. */
  get snapshotKey(): pulumi.Output<string> {
    return this.secret("snapshots");
  }

  /** 32 bytes in base64, the same in every run. */
  secret(purpose: string): pulumi.Output<string> {
    return this.key.privateKeyPem.apply((pem) => {
      const { d = "" } = createPrivateKey(pem).export({ format: "jwk" });
      return Buffer.from(hkdfSync("sha256", Buffer.from(d, "base64url"), "", purpose, 32)).toString("base64");
    });
  }
}
