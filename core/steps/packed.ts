/** State holds a command's input twice, and an input that spans hosts repeats itself from host to host, so it is compressed. */
import { brotliCompressSync, brotliDecompressSync, constants, inflateRawSync } from "node:zlib";
import { deflateSync } from "fflate";

/** For an operation, whose input is new in each run that has work for it. */
export function packOrder(order: object): string {
  const packed = brotliCompressSync(JSON.stringify(order), { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } });
  return JSON.stringify({ brotli: packed.toString("base64") });
}

/** For an input that Pulumi compares. Node's own zlib gives other bytes in other releases, which would be a diff. */
export function packStoredOrder(order: object): string {
  return JSON.stringify({ deflate: Buffer.from(deflateSync(Buffer.from(JSON.stringify(order)))).toString("base64") });
}

/** The input of a command for one host is not packed. */
export function unpackOrder(given: { readonly brotli?: string; readonly deflate?: string }): object {
  const packed = given.brotli ?? given.deflate;
  if (packed === undefined) return given;
  const unpack = given.brotli === undefined ? inflateRawSync : brotliDecompressSync;
  return JSON.parse(unpack(Buffer.from(packed, "base64")).toString()) as object;
}
