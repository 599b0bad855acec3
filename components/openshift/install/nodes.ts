import { withSessions } from "../../../core/inspect/ssh";
import {
  isPending,
  objectionTo,
  type CertificateRequest,
  type ExpectedNode,
} from "../../../core/plan/certificate-requests";
import { leftAfter } from "../../applications/cluster/api";
import { isReady, type KubeObject } from "../../applications/cluster/object";
import { BastionClient, type BastionOrder } from "./bastion-client";

export interface NodesOrder extends BastionOrder {
  readonly nodes: readonly (ExpectedNode & {
    readonly machine: string;
    readonly isJoining: boolean;
    readonly isRenewing: boolean;
  })[];
  readonly finishesInstall: boolean;
}

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
/** On a Node: the machine that Slipway saw it join from. */
const MACHINE = "slipway/machine";
const RENEWAL_SECONDS = 300;

async function approveRequests(bastion: BastionClient, { nodes }: NodesOrder): Promise<void> {
  const pending = (await bastion.list<CertificateRequest>(REQUESTS)).filter(isPending);
  if (pending.length === 0) return;
  const registered = await bastion.list<KubeObject>("/api/v1/nodes");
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
const serves = (bastion: BastionClient, name: string): Promise<boolean> =>
  bastion
    .oc(["get", "--raw", `/api/v1/nodes/${name}/proxy/healthz`, "--request-timeout=5s"])
    .then(Boolean, () => false);

async function stragglers(bastion: BastionClient, { nodes }: NodesOrder): Promise<string | undefined> {
  const listed = await bastion.list<KubeObject>("/api/v1/nodes");
  const left: string[] = [];
  for (const { name, machine } of nodes.filter(({ isJoining }) => isJoining)) {
    const node = listed.find(({ metadata }) => metadata.name === name);
    const seenOn = node?.metadata.annotations?.[MACHINE];
    if (seenOn === machine) continue;
    if (seenOn !== undefined) await bastion.oc(["delete", "node", name]);
    if (node === undefined || seenOn !== undefined) left.push(`${name} has not joined`);
    else if (!isReady(node)) left.push(`${name} is not Ready`);
    else if (!(await serves(bastion, name))) left.push(`${name} does not serve yet`);
    else await bastion.oc(["annotate", "node", name, `${MACHINE}=${machine}`]);
  }
  return left.join(", ") || undefined;
}

async function unrenewed(bastion: BastionClient, { nodes }: NodesOrder): Promise<string | undefined> {
  const listed = await bastion.list<KubeObject>("/api/v1/nodes");
  const left: string[] = [];
  for (const { name } of nodes.filter(({ isRenewing }) => isRenewing)) {
    const node = listed.find(({ metadata }) => metadata.name === name);
    if (node === undefined || !isReady(node) || !(await serves(bastion, name))) left.push(name);
  }
  return left.join(", ") || undefined;
}

/** Lets the expected nodes in, or in again, and sees the install through. */
export async function admitNodes(order: NodesOrder): Promise<void> {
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
    if (!order.nodes.some(({ isRenewing }) => isRenewing)) return;
    // A node may have died since it asked, and must not hold up the run that replaces another.
    const left = await leftAfter(
      RENEWAL_SECONDS,
      approving(() => unrenewed(bastion, order)),
    );
    if (left !== undefined)
      bastion.warn(`these have not come back with new certificates: ${left}. See slipway status.`);
  });
}
