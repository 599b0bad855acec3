import * as pulumi from "@pulumi/pulumi";
import { InfraNodeMigration, KubeCluster } from "../components";
import { KubeApi, KubeError } from "../components/kube-objects/api";
import { stackProblems } from "../components/stack-checks";
import { refuse, refuseIfAny, type ExternalCluster } from "../core/config";
import { RECORD_FORMAT, type SiteRecord } from "../core/plan";
import { lastOutputs } from "./site";

export interface ExternalOutputs {
  readonly apiEndpoint: string;
  readonly record: pulumi.Output<SiteRecord>;
}

/** A cluster is known by its oldest namespace. An account that may not read that one gets no such guard. */
async function identifierOf(api: KubeApi): Promise<string | undefined> {
  try {
    return (await api.get("/api/v1/namespaces/kube-system"))?.metadata.uid;
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    if (error.status === 403) return undefined;
    return refuse("slipway:externalCluster.kubeconfig", error.message, "Check that kubectl works with it");
  }
}

export async function external(name: string, given: ExternalCluster): Promise<ExternalOutputs> {
  refuseIfAny(stackProblems(given));
  const { last } = await lastOutputs(name, "externalCluster");
  const { kubeconfig, context } = given.externalCluster;
  const api = await KubeApi.open(kubeconfig, context);
  const clusterId = (await identifierOf(api)) ?? last?.clusterId ?? "";
  if (last?.clusterId && last.clusterId !== clusterId) {
    const what = `${api.server} is not the cluster that this stack has installed on`;
    refuse("slipway:externalCluster.kubeconfig", what, "Put the old one back, or use a new stack");
  }

  const cluster = new KubeCluster(name, { kubeconfig, context, identifier: "external" });
  const moved = given.infra ? await new InfraNodeMigration(name, { cluster, infra: given.infra }).done : [];

  const record: SiteRecord = {
    format: RECORD_FORMAT,
    platform: "externalCluster",
    clusterId,
    founded: true,
    settings: {},
    nodes: {},
  };
  return { apiEndpoint: api.server, record: pulumi.all(moved.map(({ urn }) => urn)).apply(() => record) };
}
