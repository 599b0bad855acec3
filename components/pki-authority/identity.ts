import { createPrivateKey, hkdfSync } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { PrivateKey } from "@pulumi/tls";
import { sha256 } from "../steps/spec";

/** Stands for the ID in the preview of a stack that has none yet. No host's marker can hold it. */
const UNBORN = "(new)";

/**
 * The stack's first resource, which outlives a failed first run. The cluster ID comes from its public half, and every
 * derived secret from its private half.
 */
export class ClusterIdentity extends pulumi.ComponentResource {
  private readonly key: PrivateKey;

  constructor(name: string, opts?: pulumi.ComponentResourceOptions) {
    super("slipway:index:ClusterIdentity", name, {}, opts);
    this.key = new PrivateKey(`${name}-identity`, { algorithm: "ECDSA", ecdsaCurve: "P256" }, { parent: this });
    this.registerOutputs();
  }

  /** The plan needs a plain value, and `apply` never runs on an unknown one, so this asks the output itself. */
  async clusterId(): Promise<string> {
    const output = this.key.publicKeyPem as unknown as { isKnown: Promise<boolean>; promise(): Promise<string> };
    return (await output.isKnown) ? sha256(await output.promise()).slice(0, 12) : UNBORN;
  }

  /** 32 bytes in base64, the same in every run. */
  secret(purpose: string): pulumi.Output<string> {
    return this.key.privateKeyPem.apply((pem) => {
      const { d = "" } = createPrivateKey(pem).export({ format: "jwk" });
      return Buffer.from(hkdfSync("sha256", Buffer.from(d, "base64url"), "", purpose, 32)).toString("base64");
    });
  }
}
