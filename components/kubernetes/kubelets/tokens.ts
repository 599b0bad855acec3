import { createHmac } from "node:crypto";
import { sha256 } from "../../../core/steps/spec";

/** The public half of a node's bootstrap token. */
export function tokenId(node: string): string {
  return BigInt(`0x${sha256(node)}`)
    .toString(36)
    .slice(-6);
}

/** The secret depends on the token ID alone, so two node names with one ID share a token and both can still join. */
export function bootstrapToken(stackSecret: string, node: string): string {
  const id = tokenId(node);
  const secret = BigInt(`0x${createHmac("sha256", stackSecret).update(id).digest("hex")}`);
  return `${id}.${secret.toString(36).slice(-16)}`;
}
