#!/bin/bash
# Shows each add-on at work. It follows verify.sh, whose namespace, pods and functions it uses.
declare namespace image
declare -a nodes pods proofs

create() { kube create -f - >/dev/null; }

# start_pod NAME SCRIPT [CLAIM]
start_pod() {
  create <<EOF
apiVersion: v1
kind: Pod
metadata: { name: $1 }
spec:
  tolerations: [{ key: node-role.kubernetes.io/control-plane, operator: Exists }]
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: RuntimeDefault } }
  volumes: [${3:+"{ name: data, persistentVolumeClaim: { claimName: $3 } }"}]
  containers:
    - name: $1
      image: $image
      command: [sh, -c, '$2; exec sleep 3600']
      volumeMounts: [${3:+"{ name: data, mountPath: /data }"}]
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
EOF
}

with_warnings() { "$@" || { kube get events --field-selector type=Warning | tail -n 10 && false; }; }

deny_all='{"apiVersion":"networking.k8s.io/v1","kind":"NetworkPolicy","metadata":{"name":"deny"},"spec":{"podSelector":{}}}'

# client_finds reached|blocked
client_finds() {
  local pod address node
  for pod in "${pods[@]}"; do
    read -r _ address node _ <<<"$pod"
    says "$1" in_pod client sh -c "timeout 2 wget -qO- http://$address:8080/hostname && echo reached || echo blocked" ||
      { echo "(on $node)" && return 1; }
  done
}

policy_is_enforced() {
  start_pod client true
  check "a client reaches every node's pod" 180 with_warnings client_finds reached
  create <<<"$deny_all"
  check "a NetworkPolicy blocks it on every node" 60 client_finds blocked
  kube delete networkpolicy deny >/dev/null
}

tries_a_policy() { kube create --dry-run=server -f - <<<"$deny_all"; }

policy_gets_a_warning() { check "NetworkPolicy is off, and a policy gets a warning" 30 says "does not enforce" tries_a_policy; }

has_all_nodes() {
  local said node
  said=$(kube get nodes.metrics.k8s.io -o name) || return
  for node in "${nodes[@]}"; do grep -qxF "nodemetrics.metrics.k8s.io/$node" <<<"$said" || { echo "none of $node" && return 1; }; done
}

metrics_are_served() { check "metrics of every node" 120 has_all_nodes; }

volume_keeps_data() {
  create <<EOF
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec: { storageClassName: local-path, accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Mi } } }
EOF
  start_pod writer "echo $namespace >/data/file" data
  check "a claim gets a volume" 180 with_warnings says "$namespace" in_pod writer cat /data/file
  kube delete pod writer >/dev/null
  start_pod reader true data
  check "the volume outlives its pod" 180 with_warnings says "$namespace" in_pod reader cat /data/file
}

address_of() { kube get service "$@" --ignore-not-found -o 'jsonpath={.status.loadBalancer.ingress[0].ip}'; }

# is_served ADDRESS HOST
is_served() { says web- curl --silent --show-error --fail --max-time 5 --header "Host: $2" "http://$1/hostname"; }

is_announced() {
  says "$namespace" kube get servicel2statuses.metallb.io --namespace metallb-system -o 'jsonpath={..serviceNamespace}' &&
    is_served "$(address_of balanced)" balanced
}

service_gets_an_address() {
  if [[ $(kube get ipaddresspools.metallb.io slipway --namespace metallb-system -o 'jsonpath={.status.availableIPv4}') == 0 ]]; then
    echo "skipped a LoadBalancer Service, since all of the balancer's addresses are in use"
    return
  fi
  kube expose service web --name balanced --type LoadBalancer --port 80 --target-port 8080 >/dev/null
  check "a LoadBalancer Service" 60 with_warnings is_announced
  kube delete service balanced >/dev/null
}

ingress_serves() {
  local addresses address
  addresses=$(address_of traefik --namespace slipway-ingress)
  : "${addresses:=$(kube get pods --namespace slipway-ingress -o 'jsonpath={..status.hostIP}')}"
  for address in ${addresses:?no pod of Traefik runs}; do is_served "$address" "$1" || { echo "(at $address)" && return 1; }; done
}

ingress_answers() {
  kube create ingress web --class traefik --rule "ingress.$namespace.invalid/*=web:80" >/dev/null
  check "an Ingress" 60 ingress_serves "ingress.$namespace.invalid"
}

route_answers() {
  create <<EOF
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: web }
spec:
  gatewayClassName: traefik
  listeners: [{ name: web, protocol: HTTP, port: 80, hostname: route.$namespace.invalid }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec: { parentRefs: [{ name: web }], rules: [{ backendRefs: [{ name: web, port: 80 }] }] }
EOF
  check "an HTTPRoute" 60 ingress_serves "route.$namespace.invalid"
}

for proof in "${proofs[@]}"; do "$proof"; done
