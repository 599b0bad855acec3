#!/bin/bash
# Most programs read the CA once. The cluster's own are restarted while it is given to them as both the old and the new.
source "${0%/*}/step.sh"

is_published() {
  [[ $(kube get configmap kube-root-ca.crt -n kube-system -o 'jsonpath={.data.ca\.crt}') == "$(</etc/kubernetes/pki/ca.crt)" ]]
}

enter "$@"
wait_for 120 "the controller manager to publish both CAs" "" is_published
# With no pod network of Slipway's, some may never have run.
running=$(kube get deployments,daemonsets -n kube-system -o go-template='{{range .items}}{{if or .status.readyReplicas .status.numberReady}}{{.kind}}/{{.metadata.name}} {{end}}{{end}}')
for workload in $running; do kube rollout restart -n kube-system "$workload" >/dev/null; done
for workload in $running; do
  wait_for 600 "$workload to restart" "" kube rollout status -n kube-system "$workload" --timeout=20s
done
