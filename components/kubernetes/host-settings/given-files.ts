/** The user's files go with the step of the program that reads them. Any may hold a secret, so all travel as secrets. */
import * as pulumi from "@pulumi/pulumi";
import type { Cluster, GivenFile, Host } from "../../../core/config";
import { filesOfHostStep, filesReadBy, type OwnProgram } from "../../../core/config/program-files";
import type { Payload } from "../../../core/steps/spec";
import type { Step, StepName } from "../../hosts/step";

const PROGRAMS: Partial<Record<StepName, readonly OwnProgram[]>> = {
  etcd: ["etcd"],
  "control-plane": ["kube-apiserver", "kube-controller-manager", "kube-scheduler"],
  runtime: ["containerd"],
  kubelet: ["kubelet"],
  "kube-proxy": ["kube-proxy"],
};

export function givenFiles(cluster: Cluster, host: Host, step: StepName): GivenFile[] {
  if (step === "host") return filesOfHostStep(cluster, host);
  return [...new Set(PROGRAMS[step]?.flatMap((program) => filesReadBy(cluster, host, program)))];
}

export function withFiles(step: Step, given: readonly GivenFile[]): Step {
  if (given.length === 0) return step;
  const { keyed, secrets, settings } = step;
  const own = given.map(({ path, text: content, mode }) => ({ path, content, mode }));
  const beside = (others: pulumi.Input<Payload> = {}): pulumi.Output<Payload> =>
    (pulumi.secret(others) as pulumi.Output<Payload>).apply((known) => ({
      ...known,
      files: [...(known.files ?? []), ...own],
    }));
  return {
    ...step,
    settings: { ...settings, given: given.map(({ path }) => path) },
    ...(keyed
      ? { keyed: { ...keyed, secrets: (keys) => beside(keyed.secrets(keys)) } }
      : { secrets: (thisRun) => beside(secrets?.(thisRun)) }),
  };
}
