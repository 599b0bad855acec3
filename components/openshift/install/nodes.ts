import { withSessions } from "../../../core/inspect/ssh";
import {
  CLIENT_SIGNER,
  SERVING_SIGNER,
  objectionTo,
  type CertificateRequest,
  type ExpectedNode,
} from "../../../core/plan/certificate-requests";
import type { OpenShiftPlan } from "../../../core/plan/openshift";
import { isReady, type KubeObject } from "../../applications/cluster/object";
import { BastionClient, type BastionOrder } from "./bastion-client";

export interface NodesOrder extends BastionOrder {
  readonly nodes: readonly (ExpectedNode & { readonly machine: string; readonly isJoining: boolean })[];
  readonly leavers: OpenShiftPlan["leavers"];
  readonly finishesInstall: boolean;
}

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
/** On a Node: the machine that Slipway saw it join from. */
const MACHINE = "slipway/machine";

async function approveRequests(bastion: BastionClient, { nodes }: NodesOrder): Promise<void> {
  const pending = (await bastion.list<CertificateRequest>(REQUESTS)).filter(
    ({ spec, status }) => !status?.conditions?.length && [CLIENT_SIGNER, SERVING_SIGNER].includes(spec.signerName),
  );
  if (pending.length === 0) return;
  const registered = (await bastion.list<KubeObject>("/api/v1/nodes")).map(({ metadata }) => metadata.name);
  for (const request of pending) {
    const name = encodeURIComponent(request.metadata.name);
    const objection = await objectionTo(request, nodes, registered);
    if (objection !== undefined) {
      bastion.warn(`the certificate request ${name} stays pending: ${objection}.`);
      continue;
    }
    // The update carries the UID and resourceVersion, so the API refuses it if another request has taken the name since.
    const conditions = [{ type: "Approved", status: "True", reason: "SlipwayInventory" }];
    const approved = {
      ...request,
      apiVersion: "certificates.k8s.io/v1",
      kind: "CertificateSigningRequest",
      status: { conditions },
    };
    await bastion.oc(["replace", "--raw", `${REQUESTS}/${name}/approval`, "--filename=-"], JSON.stringify(approved));
  }
}

/** A node is Ready after its first certificate, but serves logs only after its second. */
async function stragglers(bastion: BastionClient, { nodes }: NodesOrder): Promise<string | undefined> {
  const listed = await bastion.list<KubeObject>("/api/v1/nodes");
  const left: string[] = [];
  for (const { name, machine } of nodes.filter(({ isJoining }) => isJoining)) {
    const node = listed.find(({ metadata }) => metadata.name === name);
    const seenOn = node?.metadata.annotations?.[MACHINE];
    if (seenOn === machine) continue;
    const serves = (): Promise<boolean> =>
      bastion
        .oc(["get", "--raw", `/api/v1/nodes/${name}/proxy/healthz`, "--request-timeout=5s"])
        .then(Boolean, () => false);
    if (seenOn !== undefined) await bastion.oc(["delete", "node", name]);
    if (node === undefined || seenOn !== undefined) left.push(`${name} has not joined`);
    else if (!isReady(node)) left.push(`${name} is not Ready`);
    else if (!(await serves())) left.push(`${name} does not serve yet`);
    else await bastion.oc(["annotate", "node", name, `${MACHINE}=${machine}`]);
  }
  return left.join(", ") || undefined;
}

async function retire(bastion: BastionClient, { name, address, isVm }: NodesOrder["leavers"][number]): Promise<void> {
  const node = (await bastion.list<KubeObject>("/api/v1/nodes")).find(({ metadata }) => metadata.name === name);
  if (node === undefined) return;
  console.log(`Draining and deleting ${name}...`);
  const options = ["--ignore-daemonsets", "--delete-emptydir-data", "--force", "--timeout=10m"];
  // The pods of a node that is down never end, and go with their Node.
  await bastion.oc(["adm", "drain", name, ...options, ...(isReady(node) ? [] : ["--skip-wait-for-delete-timeout=1"])]);
  await bastion.oc(["delete", "node", name]);
  if (!isVm) await bastion.powerOff(name, address);
}

/** Lets the expected nodes in, sees the install through, and then retires the nodes that leave. */
export async function reconcileNodes(order: NodesOrder): Promise<void> {
  await withSessions(async (sessions) => {
    const bastion = new BastionClient(order, sessions);
    const approving = (look: () => Promise<string | undefined>) => async () => {
      await approveRequests(bastion, order);
      return look();
    };
    await bastion.until(
      "the nodes",
      approving(() => stragglers(bastion, order)),
    );
    if (order.finishesInstall)
      await bastion.until(
        "the operators",
        approving(() => bastion.watch("install-complete", 120)),
      );
    for (const leaver of order.leavers) await retire(bastion, leaver);
  });
}
