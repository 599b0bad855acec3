/** State holds an operation's input twice, and that input repeats itself from host to host, so it is compressed. */
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";

export function packOrder(order: object): string {
  const packed = brotliCompressSync(JSON.stringify(order), { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } });
  return JSON.stringify({ packed: packed.toString("base64") });
}

/** The input of a delete is not packed, since it must be the same bytes in every run. */
export function unpackOrder(given: object): object {
  if (!("packed" in given)) return given;
  return JSON.parse(brotliDecompressSync(Buffer.from(String(given.packed), "base64")).toString()) as object;
}
