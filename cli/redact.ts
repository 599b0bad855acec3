import { SECRET } from "../core/config/secrets";

const PATTERNS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  // A private key in base64, as a kubeconfig has it.
  /LS0tLS1CRUdJTi[\w+/=]+/g,
  /\beyJ[\w-]+\.[\w-]+\.[\w-]*/g,
  /\b[a-z\d]{6}\.[a-z\d]{16}\b/g,
  /(?<=\/\/)[^/@\s]+(?=@)/g,
  /(?<=\b(Bearer|Basic) )[\w+/=.-]{8,}/g,
];

/** A shorter text would match ordinary words, and so show what it is. */
const SHORTEST = 4;

/** Gives a function that takes these secrets out of a text, and whatever looks like a key, a token or a login. */
export function redactor(secrets: readonly string[]): (text: string) => string {
  const lines = secrets
    .flatMap((secret) => [secret, ...secret.split("\n").filter((line) => line.length >= 16)])
    .map((each) => each.trim());
  const forms = lines
    .filter(({ length }) => length >= SHORTEST)
    .flatMap((each) => [
      each,
      JSON.stringify(each).slice(1, -1),
      encodeURIComponent(each),
      Buffer.from(each).toString("base64"),
    ]);
  const known = [...new Set(forms)].sort((one, other) => other.length - one.length);
  return (text) => [...PATTERNS, ...known].reduce<string>((rest, secret) => rest.replaceAll(secret, SECRET), text);
}
