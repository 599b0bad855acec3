import { isIP } from "node:net";
import * as pulumi from "@pulumi/pulumi";
import { CertRequest, LocallySignedCert, PrivateKey, SelfSignedCert } from "@pulumi/tls";
import type { KeyPair } from "../../core/config";
import type { Leaf } from "./leaves";

export const YEAR_HOURS = 365 * 24;
export const AUTHORITY_HOURS = 10 * YEAR_HOURS;

export function newKey(name: string, parent: pulumi.Resource): PrivateKey {
  return new PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" }, { parent });
}

export function newAuthority(
  name: string,
  commonName: string,
  parent: pulumi.Resource,
  key = newKey(name, parent).privateKeyPem,
): pulumi.Output<KeyPair> {
  const { certPem } = new SelfSignedCert(
    name,
    {
      privateKeyPem: key,
      subject: { commonName },
      isCaCertificate: true,
      validityPeriodHours: AUTHORITY_HOURS,
      allowedUses: ["cert_signing", "crl_signing", "digital_signature"],
    },
    { parent },
  );
  return pulumi.output({ cert: certPem, key });
}

export function newLeaf(
  name: string,
  { commonName, group, names = [], uses, hours }: Omit<Leaf, "authority"> & { readonly hours: number },
  authority: pulumi.Output<KeyPair>,
  parent: pulumi.Resource,
): pulumi.Output<KeyPair> {
  const key = newKey(name, parent).privateKeyPem;
  // The provider reissues a certificate whose names only changed their order.
  const sorted = [...new Set(names)].sort();
  const { certRequestPem } = new CertRequest(
    name,
    {
      privateKeyPem: key,
      subject: { commonName, organization: group },
      dnsNames: sorted.filter((each) => !isIP(each)),
      ipAddresses: sorted.filter((each) => isIP(each)),
    },
    { parent },
  );
  const { certPem } = new LocallySignedCert(
    name,
    {
      certRequestPem,
      caCertPem: authority.cert,
      caPrivateKeyPem: authority.key,
      validityPeriodHours: hours,
      earlyRenewalHours: Math.floor(hours / 4),
      allowedUses: ["digital_signature", ...uses],
    },
    { parent },
  );
  return pulumi.output({ cert: certPem, key });
}
