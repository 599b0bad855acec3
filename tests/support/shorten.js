// shorten.js END AUTHORITIES FILE...: signs each leaf in the files again, as it is but for ending at END.
const { createPrivateKey, webcrypto } = require("node:crypto");
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { X509Certificate, X509CertificateGenerator } = require("@peculiar/x509");

const [end, authorities, ...files] = process.argv.slice(2);
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

async function shorten(pem) {
  const leaf = new X509Certificate(pem);
  if (leaf.subject === leaf.issuer) return pem;
  const { key } = JSON.parse(authorities).find(({ cert }) => new X509Certificate(cert).subject === leaf.issuer);
  const der = createPrivateKey(key).export({ type: "pkcs8", format: "der" });
  const signed = await X509CertificateGenerator.create({
    subject: leaf.subjectName,
    issuer: leaf.issuerName,
    notBefore: leaf.notBefore,
    notAfter: new Date(Number(end)),
    extensions: leaf.extensions,
    publicKey: leaf.publicKey,
    signingAlgorithm: ALGORITHM,
    signingKey: await webcrypto.subtle.importKey("pkcs8", der, ALGORITHM, false, ["sign"]),
  });
  return signed.toString("pem");
}

(async () => {
  for (const file of files.filter((path) => existsSync(path))) {
    let text = readFileSync(file, "utf8");
    const [plain] = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/.exec(text) ?? [];
    const [, embedded] = /client-certificate-data: (\S+)/.exec(text) ?? [];
    if (plain) text = text.replace(plain, await shorten(plain));
    if (embedded) text = text.replace(embedded, btoa(await shorten(atob(embedded))));
    writeFileSync(file, text);
  }
})();
