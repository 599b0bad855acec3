/** Stands in for the `tls` plugin, with real certificates. It makes only P-256 keys, but signs with a user's RSA too. */
import { createPrivateKey, createPublicKey, generateKeyPairSync, randomBytes, webcrypto } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { dependencies } from "slipway/package.json";
import { serveProvider, type Kind, type Properties } from "./provider";

const HOUR = 3_600_000;
const KEY_USAGES: Readonly<Record<string, number>> = {
  digital_signature: x509.KeyUsageFlags.digitalSignature,
  key_encipherment: x509.KeyUsageFlags.keyEncipherment,
  cert_signing: x509.KeyUsageFlags.keyCertSign,
  crl_signing: x509.KeyUsageFlags.cRLSign,
};
const EXTENDED_USAGES: Readonly<Record<string, string>> = {
  server_auth: x509.ExtendedKeyUsage.serverAuth,
  client_auth: x509.ExtendedKeyUsage.clientAuth,
};

interface Requested {
  readonly privateKeyPem: string;
  readonly subject?: { readonly commonName?: string; readonly organization?: string };
  readonly dnsNames?: readonly string[];
  readonly ipAddresses?: readonly string[];
}

interface Terms {
  readonly allowedUses: readonly string[];
  readonly validityPeriodHours: number;
  readonly earlyRenewalHours?: number;
  readonly isCaCertificate?: boolean;
  readonly validityEndTime: string;
}

interface Signed extends Terms {
  readonly certRequestPem: string;
  readonly caCertPem: string;
  readonly caPrivateKeyPem: string;
}

async function keysOf(pem: string): Promise<{ keys: CryptoKeyPair; signingAlgorithm: EcdsaParams }> {
  const key = createPrivateKey(pem);
  const { kty, crv } = key.export({ format: "jwk" });
  const name = { RSA: "RSASSA-PKCS1-v1_5", EC: "ECDSA" }[kty ?? ""] ?? "Ed25519";
  const algorithm = { name, namedCurve: crv, hash: "SHA-256" };
  const [secret, open] = [
    key.export({ type: "pkcs8", format: "der" }),
    createPublicKey(key).export({ type: "spki", format: "der" }),
  ];
  const keys = {
    privateKey: await webcrypto.subtle.importKey("pkcs8", secret, algorithm, false, ["sign"]),
    publicKey: await webcrypto.subtle.importKey("spki", open, algorithm, true, ["verify"]),
  };
  return { keys: keys as CryptoKeyPair, signingAlgorithm: algorithm };
}

async function request(inputs: Requested): Promise<x509.Pkcs10CertificateRequest> {
  const { subject: { commonName, organization } = {}, dnsNames = [], ipAddresses = [] } = inputs;
  const names = [
    ...dnsNames.map((value) => ({ type: "dns" as const, value })),
    ...ipAddresses.map((value) => ({ type: "ip" as const, value })),
  ];
  return x509.Pkcs10CertificateRequestGenerator.create({
    name: [
      ...(organization ? [{ O: [organization] }] : []),
      ...(commonName ? [{ CN: [commonName] }] : []),
    ] as x509.JsonName,
    extensions: names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [],
    ...(await keysOf(inputs.privateKeyPem)),
  });
}

async function sign(
  asked: x509.Pkcs10CertificateRequest,
  terms: Terms,
  key: string,
  ca?: x509.X509Certificate,
): Promise<Properties> {
  const { keys, signingAlgorithm } = await keysOf(key);
  const extended = terms.allowedUses.flatMap((use) => EXTENDED_USAGES[use] ?? []);
  const caKeyId = ca?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  // As in the real plugin, it is not backdated.
  const notBefore = new Date();
  const notAfter = new Date(notBefore.getTime() + terms.validityPeriodHours * HOUR);
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(15).toString("hex")}`,
    subject: asked.subjectName,
    issuer: (ca ?? asked).subjectName,
    notBefore,
    notAfter,
    publicKey: asked.publicKey,
    signingKey: keys.privateKey,
    signingAlgorithm,
    extensions: [
      new x509.BasicConstraintsExtension(terms.isCaCertificate ?? false, undefined, true),
      new x509.KeyUsagesExtension(
        terms.allowedUses.reduce<number>((bits, use) => bits | (KEY_USAGES[use] ?? 0), 0),
        true,
      ),
      ...(extended.length > 0 ? [new x509.ExtendedKeyUsageExtension(extended)] : []),
      ...(terms.isCaCertificate ? [await x509.SubjectKeyIdentifierExtension.create(asked.publicKey)] : []),
      ...(caKeyId ? [new x509.AuthorityKeyIdentifierExtension(caKeyId)] : []),
      ...asked.extensions,
    ],
  });
  return {
    certPem: `${certificate.toString("pem")}\n`,
    validityStartTime: notBefore.toISOString(),
    validityEndTime: notAfter.toISOString(),
  };
}

const replaces = (input: string): boolean => input !== "earlyRenewalHours";
const isDue = ({ validityEndTime, earlyRenewalHours = 0 }: Terms): boolean =>
  Date.now() >= Date.parse(validityEndTime) - earlyRenewalHours * HOUR;

const privateKey: Kind<{ algorithm: string; ecdsaCurve?: string }> = {
  replaces,
  async create({ algorithm, ecdsaCurve }) {
    if (algorithm !== "ECDSA" || ecdsaCurve !== "P256") throw new Error("The lab's stand-in makes only P-256 keys");
    const pair = generateKeyPairSync("ec", { namedCurve: "P-256" });
    return {
      privateKeyPem: pair.privateKey.export({ type: "sec1", format: "pem" }),
      publicKeyPem: pair.publicKey.export({ type: "spki", format: "pem" }),
    };
  },
};

serveProvider(dependencies["@pulumi/tls"], {
  "tls:index/privateKey:PrivateKey": privateKey,
  "tls:index/certRequest:CertRequest": {
    replaces,
    create: async (inputs: Requested) => ({ certRequestPem: `${(await request(inputs)).toString("pem")}\n` }),
  },
  "tls:index/selfSignedCert:SelfSignedCert": {
    replaces,
    isDue,
    create: async (inputs: Requested & Terms) => sign(await request(inputs), inputs, inputs.privateKeyPem),
  },
  "tls:index/locallySignedCert:LocallySignedCert": {
    replaces,
    isDue,
    create: (inputs: Signed) =>
      sign(
        new x509.Pkcs10CertificateRequest(inputs.certRequestPem),
        inputs,
        inputs.caPrivateKeyPem,
        new x509.X509Certificate(inputs.caCertPem),
      ),
  },
});
