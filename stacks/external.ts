import * as pulumi from "@pulumi/pulumi";
import { InfraNodeMigration, KubeCluster } from "../components";
import { Bundle } from "../core/supply/bundle";
import { KubeApi, KubeError } from "../components/applications/cluster/api";
import { stackProblems } from "./checks";
import { refuse, refuseIfAny, type ExternalCluster } from "../core/config";
import { RECORD_FORMAT, readRecord, type SiteRecord } from "../core/plan";
import type { RegistryNode } from "../core/plan/registry";
import { applicationActions } from "../components/applications/actions";
import { API_STAYS_UP } from "../core/plan/actions";
import { announce } from "./announce";
import { installApplications, prepareApplications, registryOf, type ApplicationOutputs } from "./applications";
import { lastOutputs } from "./last-run";

export interface ExternalOutputs extends ApplicationOutputs {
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

async function nodesIn(api: KubeApi): Promise<RegistryNode[]> {
  return (await api.list("/api/v1/nodes")).map(({ metadata, spec, status }) => ({
    name: metadata.name,
    address:
      (status?.addresses as { type: string; address: string }[] | undefined)?.find(({ type }) => type === "InternalIP")
        ?.address ?? metadata.name,
    isWorker: spec?.taints === undefined,
  }));
}

export async function external(name: string, given: ExternalCluster): Promise<ExternalOutputs> {
  refuseIfAny(stackProblems(given));
  const last = readRecord<SiteRecord>((await lastOutputs(name)).record, "externalCluster");
  const { kubeconfig, context } = given.externalCluster;
  const api = await KubeApi.open(kubeconfig, context);
  const clusterId = (await identifierOf(api)) ?? last?.clusterId ?? "";
  if (last?.clusterId && last.clusterId !== clusterId) {
    const what = `${api.server} is not the cluster that this stack has installed on`;
    refuse("slipway:externalCluster.kubeconfig", what, "Put the old one back, or use a new stack");
  }

  const applications = await prepareApplications(given, {
    nodes: given.registry?.type === "internal" ? await nodesIn(api) : [],
    kubernetesVersion: (await api.get<{ gitVersion: string }>("/version"))?.gitVersion ?? "",
    bundle: given.downloads.bundle === undefined ? undefined : await Bundle.open(given.downloads.bundle),
    last,
  });

  if (given.registry === undefined && applications.prepared?.images.length) {
    const what = "it is missing, and the modules have images that Slipway cannot load into these nodes";
    refuse("slipway:registry", what, "Set one, or set modules.skipLoadImages");
  }

  announce(name, { ...(await applicationActions(name, applications)), hosts: [], api: API_STAYS_UP });

  const cluster = new KubeCluster(name, { kubeconfig, context, identifier: "external" });
  const { done, outputs } = await installApplications(name, applications, {
    cluster,
    registry: registryOf(name, applications),
  });
  const moved = given.infra ? await new InfraNodeMigration(name, { cluster, infra: given.infra }).done : [];

  const record: SiteRecord = {
    format: RECORD_FORMAT,
    platform: "externalCluster",
    clusterId,
    founded: true,
    settings: {},
    nodes: {},
    applications: applications.record,
  };
  return {
    ...outputs,
    apiEndpoint: api.server,
    record: pulumi.all([...moved, ...done].map(({ urn }) => urn)).apply(() => record),
  };
}
