import { X509Certificate, createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { SECRET } from "./secrets";
import { Mistake, exact, scalar, type Value } from "./values";

export function localPath(directory: string, path: string): string {
  return resolve(directory, path.replace(/^~(?=\/|$)/, homedir()));
}

export function readText(path: string): string {
  return new TextDecoder().decode(readFileSync(path));
}

export function pathValue(directory: string): Value<string> {
  return scalar("Use a path on this machine", (text) => localPath(directory, text));
}

/**
 * Text, or the path of a file that holds it. `encode` throws on what it refuses, and makes the way it was saved not matter.
 * @param telltale Matches the text, and no path.
 */
export function textOrFile(
  directory: string,
  fix: string,
  telltale: RegExp,
  encode: (text: string) => string,
): Value<string> {
  return exact(fix, (given) => {
    if (given === SECRET) return given;
    try {
      return encode(telltale.test(given) ? given : readText(localPath(directory, given.trim())));
    } catch (error) {
      if (error instanceof Mistake) throw error;
      const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
      throw new Mistake(missing ? `There is no such file. ${fix}` : fix);
    }
  });
}

function pem(directory: string, what: string, encode: (text: string) => string): Value<string> {
  const fix = `Give ${what} as PEM text, or the path of a file that holds it`;
  return textOrFile(directory, fix, /-----BEGIN/, (text) => encode(text.replace(/^[ \t]+|[ \t\r]+$/gm, "")));
}

export function certificates(directory: string): Value<string> {
  return pem(directory, "a certificate", (text) => {
    const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [text];
    return blocks.map((block) => new X509Certificate(block).toString()).join("");
  });
}

export function privateKey(directory: string): Value<string> {
  return pem(directory, "a private key with no passphrase", (text) =>
    createPrivateKey({ key: text, passphrase: "" }).export({ type: "pkcs8", format: "pem" }).toString(),
  );
}

export function signingKey(directory: string): Value<string> {
  const fix = "Give a public key as gpg --armor --export prints it, or the path of a file that holds that";
  return textOrFile(directory, fix, /-----BEGIN/, (text) => {
    const clean = text.replace(/^[ \t]+|[ \t\r]+$/gm, "");
    const blocks = clean.match(/-----BEGIN PGP PUBLIC KEY BLOCK-----\n[^]+?\n-----END PGP PUBLIC KEY BLOCK-----/g);
    if (blocks === null) throw new Mistake(fix);
    return `${blocks.join("\n")}\n`;
  });
}
