import type { Cluster } from "../cluster";
import * as is from "../values";
import type { Addon } from "./addon";
import { addonKey } from "./key";

const [KEY, VERSION] = ["addons.ingress.gatewayApi", "1.5.1"];
export const GATEWAY_GROUP = "gateway.networking.k8s.io";

/** The standard channel's CRDs. Its admission policy is left out, since that would refuse a rollback. */
const SUMS = {
  backendtlspolicies: "9b8818172153d72f9c84032db0be0a4a657277d13f5bbc22226ad9481ff57971",
  gatewayclasses: "234ad4b2757ee1b3596a4187bb98df071c5bbdd9e1806f692f2dbf8387e6bef4",
  gateways: "7416e8300eb4d8c0a71a23445609075bbacbe8bc80104584b019cfe1ebe77c31",
  grpcroutes: "979f4125d44d3df24659ba00d1d04ff8e76c45423193e8aae82dd5810d7827df",
  httproutes: "682203b109baecb18d38073a578f7bc2c17d22fe9b0c27bf030850abe014c370",
  listenersets: "9221468d19fdfbb0026113b1ef64abac64f27607975aff2410361b8b38f0e0bb",
  referencegrants: "a8902c486eed0b7339f5bb8a476ccaba0918eb038048402bdc01cbb69b0fbb51",
  tlsroutes: "818e4827c469a40e2527a2851591e656782c50fea8dd44812c900d219da09345",
};

export const gatewayApiKey = addonKey({
  version: is.version(VERSION, "^1.5.0", "Gateway API 1.5 and later").optional(),
});

export const hasGatewayApi = ({ addons: { ingress } }: Cluster): boolean =>
  ingress?.enabled === true && ingress.gatewayApi?.enabled !== false;

export const gatewayApi: Addon = {
  name: "gateway-api",
  title: "Gateway API",
  key: KEY,
  isOn: hasGatewayApi,
  version: { default: VERSION },
  manifests: (version) =>
    Object.entries(SUMS).map(([kind, sum]) => ({
      url: `https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/v${version}/config/crd/standard/${GATEWAY_GROUP}_${kind}.yaml`,
      sha256: version === VERSION ? sum : undefined,
    })),
  twin: {
    kinds: [`customresourcedefinitions/gateways.${GATEWAY_GROUP}`],
    is: ({ kind, metadata }) => kind === "CustomResourceDefinition" && metadata.name === `gateways.${GATEWAY_GROUP}`,
  },
  proof: "route_answers",
};
