import { isIP } from "node:net";
import * as pulumi from "@pulumi/pulumi";
import { CertRequest, LocallySignedCert, PrivateKey, SelfSignedCert } from "@pulumi/tls";
import type { AuthorityName, Cluster, KeyPair } from "../../core/config";
import { Keys, type KeptKeys } from "./keys";
import { leavesOf, type Leaf } from "./leaves";

const YEAR_HOURS = 365 * 24;
const AUTHORITIES = { ca: "kubernetes", etcdCa: "etcd-ca", frontProxyCa: "front-proxy-ca" } as const;

export interface PkiAuthorityArgs {
  readonly cluster: Cluster;
}

/** Separate CAs for the cluster, etcd and the front proxy, the leaves that they sign, and the service accounts' key. */
export class PkiAuthority extends pulumi.ComponentResource {
  readonly keys: Keys;
  /** What a later rotation must know of this generation. */
  readonly kept: pulumi.Output<KeptKeys>;
  readonly serviceAccountKey: PrivateKey;
  private readonly authorities: Readonly<Record<AuthorityName, pulumi.Output<KeyPair>>>;

  constructor(
    private readonly prefix: string,
    { cluster }: PkiAuthorityArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("slipway:index:PkiAuthority", prefix, {}, opts);
    const { generation, validityHours } = cluster.pki;
    const authority = (name: AuthorityName): pulumi.Output<KeyPair> =>
      pulumi.secret(
        cluster.pki[name] ?? this.selfSigned(AUTHORITIES[name] + (generation > 1 ? `-g${generation}` : "")),
      );
    this.authorities = { ca: authority("ca"), etcdCa: authority("etcdCa"), frontProxyCa: authority("frontProxyCa") };
    this.serviceAccountKey = this.newKey("service-accounts");
    const leaves = Object.fromEntries(
      [...leavesOf(cluster)].map(([name, leaf]) => [name, this.sign(name, leaf, validityHours)]),
    );
    this.keys = new Keys(this.authorities, leaves);
    this.kept = pulumi.secret({ generation, authorities: this.authorities, leaves });
    this.registerOutputs();
  }

  private newKey(name: string): PrivateKey {
    return new PrivateKey(`${this.prefix}-${name}`, { algorithm: "ECDSA", ecdsaCurve: "P256" }, { parent: this });
  }

  private selfSigned(commonName: string): pulumi.Output<KeyPair> {
    const key = this.newKey(commonName).privateKeyPem;
    const { certPem } = new SelfSignedCert(
      `${this.prefix}-${commonName}`,
      {
        privateKeyPem: key,
        subject: { commonName },
        isCaCertificate: true,
        validityPeriodHours: 10 * YEAR_HOURS,
        allowedUses: ["cert_signing", "crl_signing", "digital_signature"],
      },
      { parent: this },
    );
    return pulumi.output({ cert: certPem, key });
  }

  private sign(
    name: string,
    { authority, commonName, group, names = [], uses }: Leaf,
    hours: number,
  ): pulumi.Output<KeyPair> {
    const key = this.newKey(name).privateKeyPem;
    // The provider reissues a certificate whose names only changed their order.
    const sorted = [...new Set(names)].sort();
    const { certRequestPem } = new CertRequest(
      `${this.prefix}-${name}`,
      {
        privateKeyPem: key,
        subject: { commonName, organization: group },
        dnsNames: sorted.filter((each) => !isIP(each)),
        ipAddresses: sorted.filter((each) => isIP(each)),
      },
      { parent: this },
    );
    const { certPem } = new LocallySignedCert(
      `${this.prefix}-${name}`,
      {
        certRequestPem,
        caCertPem: this.authorities[authority].cert,
        caPrivateKeyPem: this.authorities[authority].key,
        validityPeriodHours: hours,
        earlyRenewalHours: Math.floor(hours / 4),
        allowedUses: ["digital_signature", ...uses],
      },
      { parent: this },
    );
    return pulumi.output({ cert: certPem, key });
  }
}
