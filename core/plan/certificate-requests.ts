/** Which of an OpenShift node's two certificate requests may be approved. With no Machine objects to check against, it goes by the stack's hosts. */
import { Pkcs10CertificateRequest, SubjectAlternativeNameExtension } from "@peculiar/x509";

export interface CertificateRequest {
  readonly metadata: { readonly name: string };
  readonly spec: {
    readonly request: string;
    readonly signerName: string;
    readonly username: string;
    readonly groups?: readonly string[];
    readonly usages?: readonly string[];
  };
  readonly status?: { readonly conditions?: readonly unknown[] };
}

export interface ExpectedNode {
  readonly name: string;
  readonly address: string;
}

export interface RegisteredNode {
  readonly metadata: { readonly name: string };
  readonly status?: { readonly conditions?: readonly { readonly type: string; readonly status: string }[] };
}

export const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client-kubelet";
export const SERVING_SIGNER = "kubernetes.io/kubelet-serving";
const BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
const ALTERNATIVE_NAMES = "2.5.29.17";

async function read(base64: string): Promise<{ subject: string[]; names: string[] } | undefined> {
  try {
    const request = new Pkcs10CertificateRequest(atob(base64));
    if (!(await request.verify())) return undefined;
    const names = request
      .getExtensions(ALTERNATIVE_NAMES)
      .flatMap(({ rawData }) => new SubjectAlternativeNameExtension(rawData).names.toJSON())
      .map(({ type, value }) => `${type}:${value.toLowerCase()}`);
    const fields = request.subjectName.toJSON().flatMap((part) => Object.entries(part));
    return { names, subject: fields.flatMap(([key, values]) => values.map((value) => `${key}=${value}`)).sort() };
  } catch {
    return undefined;
  }
}

export const isPending = ({ spec, status }: CertificateRequest): boolean =>
  !status?.conditions?.length && [CLIENT_SIGNER, SERVING_SIGNER].includes(spec.signerName);

/** Its kubelet has stopped reporting, as one does whose certificate has expired. */
const isSilent = ({ status }: RegisteredNode): boolean =>
  status?.conditions?.some(({ type, status }) => type === "Ready" && status === "Unknown") ?? false;

/** Gives the reason not to approve it, if there is one. */
export async function objectionTo(
  { spec }: CertificateRequest,
  expected: readonly ExpectedNode[],
  registered: readonly RegisteredNode[],
): Promise<string | undefined> {
  const request = await read(spec.request);
  if (request === undefined) return "it cannot be read, or its signature is wrong";
  const subject = JSON.stringify(request.subject);
  const node = expected.find(({ name }) => subject === JSON.stringify([`CN=system:node:${name}`, "O=system:nodes"]));
  if (node === undefined) return `its subject ${subject} is no node of the stack file`;

  const isClient = spec.signerName === CLIENT_SIGNER;
  const requester = isClient ? BOOTSTRAPPER : `system:node:${node.name}`;
  if (spec.username !== requester || (!isClient && !spec.groups?.includes("system:nodes"))) {
    return `it comes from ${JSON.stringify(spec.username)}, not from ${requester}`;
  }
  const usages = ["digital signature", "key encipherment", isClient ? "client auth" : "server auth"];
  const names = isClient ? [] : [`dns:${node.name}`, `ip:${node.address}`];
  const surplus = [
    ...(spec.usages ?? []).filter((usage) => !usages.includes(usage)),
    ...request.names.filter((name) => !names.includes(name)),
  ];
  if (surplus.length > 0) return `it also asks for ${JSON.stringify(surplus)}`;
  const found = registered.find(({ metadata }) => metadata.name === node.name);
  if (!isClient) return found ? undefined : `the Node ${node.name} does not exist`;
  // Every node can read the bootstrapper's token, and could take a running node's place with it.
  return found && !isSilent(found) ? `the Node ${node.name} exists already, and its kubelet reports` : undefined;
}

/** Those of the expected nodes that have a pending request which may be approved. */
export async function nodesThatAsk<Node extends ExpectedNode>(
  requests: readonly CertificateRequest[],
  expected: readonly Node[],
  registered: readonly RegisteredNode[],
): Promise<Node[]> {
  const objections = await Promise.all(
    expected.map((node) =>
      Promise.all(requests.filter(isPending).map((each) => objectionTo(each, [node], registered))),
    ),
  );
  return expected.filter((_, index) => objections[index]?.includes(undefined));
}
