#!/bin/bash
# Proves a cluster with one small web server on every node, in a namespace that it removes again.
set -euo pipefail
export PATH=/usr/local/bin:/usr/bin:/bin
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
namespace=slipway-verify-$RANDOM
kube() { kubectl --kubeconfig /etc/kubernetes/super-admin.conf --cache-dir=/dev/null --namespace "$namespace" "$@"; }

if [[ $1 == probe ]]; then
  # On a slow host etcd misses the two seconds that /readyz gives it now and then, so a failed check is asked again.
  until said=$(kube get --raw /readyz --request-timeout=5s 2>&1); do
    if [[ $said != *"[-]"* ]] || ((SECONDS > 30)); then echo "$said" >&2 && exit 1; fi
    sleep 2
  done
  exit
fi
image=$1 domain=$2
# shellcheck disable=SC2034 # verify-addons.sh follows this script, and runs them.
read -ra proofs <<<"$3"
nodes=("${@:4}")

# check WHAT SECONDS COMMAND...
check() {
  local deadline=$((SECONDS + $2)) said
  until said=$("${@:3}" 2>&1); do
    if ((SECONDS > deadline)); then
      printf 'FAILED  %s\n%s\n' "$1" "$said"
      exit 1
    fi
    sleep 0.5
  done
  echo "ok      $1"
}

list_pods() {
  kube get pods --field-selector status.phase=Running \
    -o 'jsonpath={range .items[*]}{.metadata.name} {.status.podIP} {.spec.nodeName} {.status.containerStatuses[0].ready}{"\n"}{end}'
}

pods_run() {
  (($(list_pods | grep -c ' true$') >= ${#nodes[@]})) && return
  kube get pods -o wide
  kube get events --field-selector type=Warning | tail -n 10
  return 1
}

# says TEXT COMMAND...
says() {
  local said
  said=$("${@:2}" 2>&1) && [[ $said == *"$1"* ]] && return
  echo "wanted \"$1\", but got: $said"
  return 1
}

in_pod() { kube exec "$1" -- timeout 5 "${@:2}"; }

# on_every_pod FUNCTION: calls it with a pod, and the name and address of the next one.
on_every_pod() {
  local index pod node next address
  for index in "${!pods[@]}"; do
    read -r pod _ node _ <<<"${pods[index]}"
    read -r next address _ <<<"${pods[(index + 1) % ${#pods[@]}]}"
    "$1" "$pod" "$next" "$address" || { echo "(on $node)" && return 1; }
  done
}

logs() { says "I am $1" kube logs "$1"; }
execs() { says "$1" in_pod "$1" hostname; }
neighbour() { says "$2" in_pod "$1" wget -qO- "http://$3:8080/hostname"; }
service() { says web- in_pod "$1" wget -qO- "http://$service_address/hostname"; }
dns() { says "$service_address" in_pod "$1" nslookup -type=a "web.$namespace.svc.$domain."; }

check "nodes are Ready: ${#nodes[@]}" 30 kube wait --for=condition=Ready --timeout=1s "${nodes[@]/#/node/}"
trap 'kube delete namespace "$namespace" --wait=false &>/dev/null' EXIT
kube create -f - >/dev/null <<EOF
{ apiVersion: v1, kind: Namespace, metadata: { name: $namespace } }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 80, targetPort: 8080 }] }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      tolerations: [{ operator: Exists }]
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: web
          image: $image
          command: [sh, -c, 'echo "I am \`hostname\`"; exec httpd -f -p 8080 -h /etc']
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
EOF
check "a pod runs on every node" 180 pods_run
mapfile -t pods < <(list_pods)
service_address=$(kube get service web -o 'jsonpath={.spec.clusterIP}')
check logs 20 on_every_pod logs
check exec 20 on_every_pod execs
check "pod to pod$( ((${#pods[@]} == 1)) || echo ", across nodes")" 30 on_every_pod neighbour
# After an API server was away, a watch may back off for a minute. CoreDNS then keeps its "no such name" for 30 s more.
check "a Service" 70 on_every_pod service
check DNS 100 on_every_pod dns
