/** It stands apart from the table, whose types reach the library's declarations. zod's own need esModuleInterop, which a user's program may lack. */
import { section } from "../sections";
import { ingressKey } from "./ingress";
import { loadBalancerKey } from "./load-balancer";
import { metricsKey } from "./metrics";
import { networkPolicyKey } from "./network-policy";
import { storageKey } from "./storage";

export const addonsSchema = section({
  networkPolicy: networkPolicyKey,
  metrics: metricsKey,
  storage: storageKey,
  loadBalancer: loadBalancerKey,
  ingress: ingressKey,
}).prefault({});
