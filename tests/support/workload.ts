import { webPod } from "./bench";

export const object = (apiVersion, kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });

/** Two web servers behind node port 30080, with a budget that keeps one of them up. */
export function workload(drainSeconds = 3) {
  const selector = { matchLabels: { app: "web" } };
  const { metadata, spec } = webPod("web", { terminationGracePeriodSeconds: drainSeconds + 1 });
  Object.assign(spec.containers[0], {
    readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
    lifecycle: { preStop: { sleep: { seconds: drainSeconds } } },
  });
  return [
    object("apps/v1", "Deployment", "web", { replicas: 2, selector, template: { metadata, spec } }),
    object("policy/v1", "PodDisruptionBudget", "web", { minAvailable: 1, selector }),
    object("v1", "Service", "web", {
      type: "NodePort",
      selector: selector.matchLabels,
      ports: [{ port: 8080, nodePort: 30080 }],
    }),
  ];
}
