#!/bin/bash
# Prints a host's facts, one per line, and changes nothing. Each line is marked, since logins print banners.
# Network facts come from /proc, because a bare image may not have iproute2 yet.
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
data_dir=$1 address=$2 api_port=$3 flag_files=$4 masters=("${@:5}")
state=/var/lib/slipway

fact() { printf '@slipway %s\n' "$*"; }
facts() { sed "s/^/@slipway $1 /"; }
has_content() { [[ -n $(find "$1" -mindepth 1 -maxdepth 1 -print -quit 2>/dev/null) ]]; }
owned=$(cat "$state"/owned/* 2>/dev/null)$'\n'
is_ours() { [[ $owned == *" $1"$'\n'* ]]; }

nearest_existing() {
  local path=$1
  until [[ -e $path ]]; do path=$(dirname "$path"); done
  echo "$path"
}

has_feature() {
  [[ -e $2 || -d /sys/module/$1 ]] || grep -qw "$1" /proc/filesystems && return
  # A container cannot see its host's modules, and the kernel loads these two on first use.
  if systemd-detect-virt --container --quiet; then [[ $1 == vxlan || $1 == overlay ]]; else modprobe --dry-run "$1"; fi
}

# The kernel loads these on first use, and shows no sign of one that is built in. So only its list of modules can tell.
lacks_module() {
  [[ -e /lib/modules/$(uname -r)/modules.dep && ! -d /sys/module/$1 ]] && ! modprobe --dry-run "$1"
}

# For a container, or a kernel that has no modules.
was_built_without() { [[ -e /proc/config.gz && $(gzip -dc /proc/config.gz | grep "^CONFIG_$1=") == "" ]]; }

system() {
  # shellcheck source=/dev/null
  (. /etc/os-release && fact os "${ID:-unknown}" "${VERSION_ID:--}" "${ID_LIKE:-}")
  fact architecture "$(uname -m)"
  fact machine-id "$(cat /etc/machine-id)"
  fact cpus "$(nproc)"
  fact memory "$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo)"
  # Ubuntu's Rust coreutils have no df -m.
  fact disk "$(df -Pk "$(nearest_existing "$data_dir")" | awk 'END { print int($4 / 1024) }')"
  [[ -d /run/systemd/system ]] && fact systemd
  systemd-detect-virt --container --quiet && fact container
  local controllers controller path
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    fact cgroup 2
    controllers=$(cat /sys/fs/cgroup/cgroup.controllers)
  else
    fact cgroup 1
    controllers=$(cut -d: -f2 /proc/self/cgroup)
  fi
  for controller in cpu memory pids; do grep -qw "$controller" <<<"$controllers" || fact missing "cgroup-$controller"; done
  has_feature overlay "" || fact missing overlay
  has_feature vxlan "" || fact missing vxlan
  has_feature br_netfilter /proc/sys/net/bridge || fact missing br_netfilter
  has_feature ip_vs /proc/net/ip_vs || fact missing ip_vs
  lacks_module nf_conntrack && fact missing nf_conntrack
  lacks_module ip_set && fact missing ip_set
  { lacks_module nft_queue || was_built_without NFT_QUEUE; } && fact missing nft_queue
  lacks_module nft_compat && [[ $(iptables --version) != *legacy* ]] && fact missing nft_compat
  while read -r path; do [[ -z $path || -e $path ]] || fact no-file "$path"; done <<<"$flag_files"
  for path in /usr/local/bin /opt/cni/bin; do
    findmnt -no OPTIONS -T "$(nearest_existing "$path")" | grep -qw noexec && fact noexec "$path"
  done
}

network() {
  awk '$4 == "0A" { print "tcp", $2 }' /proc/net/tcp* | facts socket
  awk '$4 == "07" { print "udp", $2 }' /proc/net/udp /proc/net/udp6 | facts socket
  ss -Hlntup | sed -nE 's/^(tcp|udp) +\S+ +\S+ +\S+ +\S+:([0-9]+) .*users:\(\("([^"]+)".*/\1 \2 \3/p' | facts holder
  awk '/\/32 host LOCAL/ { print last } { last = $2 }' /proc/net/fib_trie | sort -u | facts address
  awk 'NR > 1 { print $1, $2, $8, $3 }' /proc/net/route | facts route
  grep -HE '^\s*nameserver' /etc/resolv.conf /run/systemd/resolve/resolv.conf /run/NetworkManager/no-stub-resolv.conf |
    sed 's/:/ /' | awk '{ print $3, $1 }' | facts resolver
}

tenants() {
  local path
  for path in /etc/kubernetes/{manifests,pki} /var/lib/kubelet /var/lib/etcd "$data_dir/etcd" /etc/cni/net.d /var/lib/rancher /var/lib/k0s; do
    is_ours "$path" || is_ours "${path%/*}" && continue
    # Podman's network list and a new file system's lost+found are nobody's cluster.
    find "$path" -mindepth 1 -maxdepth 1 ! -name lost+found ! -name '*podman*' ! -name '.*' | grep -q . && fact leftover "$path"
  done
  if [[ $(systemctl show -p LoadState --value docker.service) == loaded ]]; then
    fact containerd docker
  elif ! is_ours /etc/systemd/system/containerd.service && systemctl is-active --quiet containerd; then
    fact containerd running
  fi
}

# body_of KIND FILE: prints the first block of that kind. Its base64 can spell any word, so only the dashes tell where it ends.
body_of() { sed -n "/-----BEGIN $1/,/-----END/{/-----END/q;/-----/!p}" "$2" | tr -d '\r\n'; }

# A takeover that is under way has moved kubeadm's manifests aside, and a host goes back to them if it does not end.
kubeadm_cluster() {
  local ca=/etc/kubernetes/pki/ca.crt manifests=({"$state/replaced",}/etc/kubernetes/manifests)
  [[ -e $state/taking-over ]] && fact taking-over
  [[ -e /var/lib/kubelet/kubeadm-flags.env || -e /etc/etcd.env ]] || return
  [[ -e /var/lib/kubelet/kubeadm-flags.env ]] || ca=$(sed -n 's/^ETCD_PEER_TRUSTED_CA_FILE=//p' /etc/etcd.env)
  fact kubeadm "$(body_of CERTIFICATE "$ca")"
  kubelet --version | facts kubeadm-kubelet
  { sed -n 's/^ *image: .*:v\?//p' "${manifests[@]/%//etcd.yaml}" || true; [[ ! -e /etc/etcd.env ]] || etcd --version; } | head -n 1 | facts kubeadm-etcd
  [[ -e ${manifests[0]}/kube-apiserver.yaml || -e ${manifests[1]}/kube-apiserver.yaml ]] || return
  fact kubeadm-control-plane "$(body_of PUBLIC /etc/kubernetes/pki/sa.pub)"
  kube --kubeconfig /etc/kubernetes/admin.conf get nodes -o name | sed 's|.*/||' | facts kubeadm-node
}

# These report on the step in `name`. One stat and two systemctl calls serve all steps, since a process each would take seconds.
drift() { fact drift "$name" "$*"; }

file_drift() {
  local mode=$1 sum=$2 stamp=$3 path=$4 now=${stamps[$4]}
  [[ -n $now ]] || { drift "$path is missing" && return; }
  [[ ${now% *} == "$mode" ]] || drift "$path has mode ${now% *}, not $mode"
  # Any write moves the change time, so only a file that was touched is hashed.
  [[ ${now#* } == "$stamp" || $(sha256sum <"$path") == "$sum "* ]] || drift "$path was changed"
}

unit_drift() {
  ((sound_units < 2 * ${#units[@]})) || return
  systemctl is-active --quiet "$1" || drift "$1 is not running"
  systemctl is-enabled --quiet "$1" || drift "$1 would not start at boot"
}

# A unit in a crash loop is active for a part of each turn, so one that systemd has just restarted is watched for a while.
crash_drift() {
  local day time started
  read -r _ day time _ < <(TZ=UTC systemctl show -p InactiveExitTimestamp --value "$1")
  # The date of Rust's coreutils reads ISO 8601, but not systemctl's own form.
  started=$(date -d "${day}T${time}Z" +%s)
  while (($(date +%s) - started <= 10)); do
    sleep 1
    (($(systemctl show -p NRestarts --value "$1") == $2)) || { drift "$1 keeps crashing" && return; }
  done
}

# kubectl reads an object and then applies it as a dry run, so whatever a controller writes in between looks like drift.
# Only such a write changes the resourceVersion.
object_drift() {
  local said
  for _ in 1 2 3; do
    said=$(kube diff --server-side --force-conflicts --field-manager=slipway -f "$1")
    [[ $said == *$'\n-  resourceVersion: '* ]] || break
  done
  awk '/^diff / { sub(/.*\//, ""); object[++n] = $0 " differs in the cluster" } /^-  resourceVersion: / { delete object[n] }
    END { for (i = 1; i <= n; i++) if (i in object) print object[i] }' <<<"$said" | facts "drift $name"
}

image_drift() {
  [[ $(ctr --timeout 5s --namespace k8s.io images list "name==\"$1\"") == *" $2 "* ]] || drift "the image $1 is missing"
}

sysctl_drift() {
  local now
  now=$(xargs <"/proc/sys/${1//.//}")
  [[ $now == "${*:2}" ]] || drift "the sysctl $1 is ${now:-missing}, not ${*:2}"
}

package_drift() {
  # shellcheck disable=SC2016 # It is dpkg's field.
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1") == installed ]] || rpm -q --quiet --whatprovides "$1" || drift "the package $1 is missing"
}

steps() {
  local record name kind values path now units sound_units
  local -A stamps restarts
  while read -r path now; do stamps[$path]=$now; done < <(awk '$1 == "file" { print $5 }' "$state"/steps/* | xargs -rd '\n' stat -c '%n %a %s:%.9Z:%i')
  mapfile -t units < <(awk '$1 == "unit" { print $2 }' "$state"/steps/*)
  sound_units=$({ systemctl is-active "${units[@]}"; systemctl is-enabled "${units[@]}"; } | grep -cxE 'active|enabled')
  while read -r name now; do restarts[$name]=$now; done < <(systemctl show -p Id -p NRestarts "${units[@]}" |
    awk -v RS= -F '[=\n]' '{ for (i = 1; i < NF; i += 2) of[$i] = $(i + 1); if (of["NRestarts"]) print of["Id"], of["NRestarts"]; delete of }')
  for record in "$state"/steps/*; do
    [[ -f $record ]] || continue
    name=${record##*/}
    while read -ra values; do
      kind=${values[0]} values=("${values[@]:1}")
      case $kind in
        file) file_drift "${values[@]}" ;;
        unit)
          unit_drift "${values[0]}"
          if [[ -n ${restarts[${values[0]}]} ]]; then crash_drift "${values[0]}" "${restarts[${values[0]}]}" & fi
          ;;
        image) image_drift "${values[@]}" ;;
        sysctl) sysctl_drift "${values[@]}" ;;
        module) [[ -d /sys/module/${values[0]} ]] || drift "the module ${values[0]} is not loaded" ;;
        package) package_drift "${values[0]}" ;;
        setting) fact setting "${values[*]}" ;;
        objects) object_drift "${values[@]}" & ;;
        *) fact step "$name" "$kind" "${values[*]}" ;;
      esac
    done <"$record"
  done
  wait
  [[ -e $state/released ]] && fact drift claim "an unfinished destroy has released this host"
}

# What the plan compares with the wanted files, to tell which programs would restart.
programs() {
  local files units path modified sum recorded
  mapfile -t files < <(sed -n 's/^file //p' <<<"$owned" | sort -u)
  { cat "$state"/steps/*; stat -c 'now %s:%.9Z:%i %n %.9Y' "${files[@]}"; } | awk '
    $1 == "file" { recorded[$5] = $3; stamp[$5] = $4 }
    $1 == "now" { print $3, $4, (stamp[$3] == $2 ? recorded[$3] : "?"), recorded[$3]; delete stamp[$3] }
    END { for (path in stamp) print path, 0, "-", recorded[path] }' |
    while read -r path modified sum recorded; do
      [[ $sum != "?" ]] || sum=$(sha256sum <"$path")
      fact file "$path" "$modified" "${sum:0:64}" "$recorded"
    done
  # None of these holds a secret.
  grep -H '' /etc/systemd/system/{etcd,kube*,flanneld,slipway-httpd}.service /var/lib/kubelet/config.yaml \
    /etc/kubernetes/{kubeadm.yaml,kube-proxy.yaml,manifests/kube-{apiserver,controller-manager,scheduler}.yaml} /etc/keepalived/slipway.conf |
    sed 's/:/ /; s/^/@slipway text /'
  (cd "$state/cache" && grep -H . -- *.sum) | sed 's/\.sum:/ /; s/^/@slipway download /'
  (cd "$state/owned" && grep -H '^unit .*\.service$' -- *) | sed 's/:unit / /; s/^/@slipway unit /'
  mapfile -t units < <(sed -n 's/^unit //p' <<<"$owned")
  local asked=(-p Id -p SubState -p InactiveExitTimestamp "${units[@]}")
  # The systemctl of a RHEL 8 bastion has no --timestamp.
  { TZ=UTC systemctl show --timestamp=us+utc "${asked[@]}" || TZ=UTC systemctl show "${asked[@]}"; } |
    awk -v RS= -F '[=\n]' '{ for (i = 1; i < NF; i += 2) of[$i] = $(i + 1) }
      of["SubState"] ~ /^(running|exited|start)$/ { print "@slipway started", of["Id"], of["InactiveExitTimestamp"] }'
}

ask() { curl --noproxy '*' -fsk --max-time 3 "$@"; }
kube() {
  env -u HTTPS_PROXY -u https_proxy kubectl --kubeconfig /etc/kubernetes/super-admin.conf --cache-dir=/dev/null --request-timeout=5s "$@"
}

# AppArmor 5 keeps curl out of /etc/etcd, so it gets pipes.
etcd_health() { ask --no-fail --cert <(cat /etc/etcd/pki/member.crt) --key <(cat /etc/etcd/pki/member.key) "https://$1:2379/health$2"; }

# A member that is out of space still votes and serves reads.
ask_etcd() { [[ $(etcd_health "$1" '?exclude=NOSPACE') == *'"health":"true"'* ]]; }

etcd_member() {
  local login=(--cert /etc/etcd/pki/member.crt --key /etc/etcd/pki/member.key) name peer learner
  etcd_health "$address" | sed -nE 's/.*"ALARM ([A-Z]+)".*/@slipway etcd-alarm \1\n/p'
  ask_etcd "$address" || { fact unhealthy && return; }
  env -u HTTPS_PROXY -u https_proxy etcdctl "${login[@]}" --cacert /etc/etcd/pki/ca.crt --endpoints https://127.0.0.1:2379 member list |
    while IFS=, read -r _ _ name peer _ learner; do
      peer=${peer#*//} peer=${peer%:*}
      (ask_etcd "$peer"; fact member "$peer" $? "${learner# }" "${name# }") &
    done | cat
}

control_plane() {
  ask -o /dev/null "https://127.0.0.1:$api_port/readyz" || kube get --raw /readyz >/dev/null || { fact unhealthy && return; }
  ask -o /dev/null https://127.0.0.1:10257/healthz || fact silent kube-controller-manager
  ask -o /dev/null https://127.0.0.1:10259/healthz || fact silent kube-scheduler
  # shellcheck disable=SC2016 # These are the template's variables.
  kube get nodes -o go-template='{{"api\n"}}{{range .items}}node {{.metadata.name}} {{or .status.nodeInfo.kubeletVersion "-"}}
    {{- range .status.conditions}}{{if and (eq .type "Ready") (eq .status "True")}} ready{{end}}{{end}}
    {{- if .spec.unschedulable}} unschedulable{{end}}
    {{- range $key, $_ := .metadata.annotations}}{{if eq $key "slipway/taints" "slipway/cordoned"}} {{$key}}{{end}}{{end}}{{"\n"}}{{end}}' |
    sed 's/^/@slipway /'
  # shellcheck disable=SC2016 # It is the template's variable.
  kube get deployments.apps,daemonsets.apps,clusterrolebindings,rolebindings --all-namespaces --selector slipway/addon -o go-template='
    {{- range $object := .items}}{{range .metadata.managedFields}}{{if eq .manager "slipway"}}{{with $object}}
      {{- index .metadata.labels "slipway/addon"}} {{.kind}} {{or .metadata.namespace "-"}} {{.metadata.name}}
      {{- if .spec}} {{or .status.readyReplicas .status.numberReady 0}} {{or .spec.replicas .status.desiredNumberScheduled 0}}{{end}}
      {{- "\n"}}{{end}}{{end}}{{end}}{{end}}' | facts addon
}

# Only certificates are printed, although a kubelet keeps its key in the same file.
certificates() {
  local file
  for file in /etc/{etcd,kubernetes}/pki/*.crt /var/lib/kubelet/pki/kubelet-{client,server}-current.pem; do
    [[ -e $file ]] && fact certificate "$file" "$(body_of CERTIFICATE "$file")"
  done
}

membership() {
  facts ownerFile <"$state/owner"
  facts maker <"$state/maker"
  facts rotation <"$state/rotation"
  fact service-account-key "$(body_of PUBLIC /etc/kubernetes/pki/sa.pub)"
  find "$state/owned" -type f -printf '%f\n' | facts begun
  (cd "$state/installed" && grep -H . -- *) | tr : ' ' | facts installed
  [[ -s $state/settled.json ]] && fact immutable "$(tr -d '\n' <"$state/settled.json")"
  [[ -e $state/last-backup ]] && fact backup "$(stat -c %Y "$state/last-backup")"
  [[ -e $state/seed.db ]] && fact etcd-seed
  [[ -e /etc/haproxy/slipway.cfg ]] && fact node-proxy
  has_content "$data_dir/etcd/member/wal" && fact etcd-data
  cat /etc/etcd/{first-start,started}.env | sed -n 's/^ETCD_INITIAL_CLUSTER=//p' | facts etcd-initial-cluster
  ask --no-fail -o /dev/null "$(sed -n 's/^ *server: //p' /etc/kubernetes/kubelet.conf)/livez" && fact reaches-api
  certificates
  [[ ! -e $state/owned/etcd ]] || etcd_member
  [[ ! -e $state/owned/control-plane ]] || control_plane
}

bastion() {
  local master made=$state/install/settings.json
  [[ -e $made ]] && fact ignition "$(stat -c %Y "$made")" "$(<"$made")"
  [[ -e $state/bootstrapped ]] && fact bootstrapped
  sed 's|.*/||' /var/www/slipway/logs/installed | facts machine
  for master in "${masters[@]}"; do (timeout 2 bash -c ": <'/dev/tcp/$master/6443'" && fact live-master) & done | cat
}

fact time "$(date +%s.%N)"
{
  system
  network
  tenants
  kubeadm_cluster
  ((${#masters[@]} == 0)) || bastion
  if [[ -e $state/owner ]]; then
    membership
    steps
    programs
  fi
} 2>/dev/null
fact end
