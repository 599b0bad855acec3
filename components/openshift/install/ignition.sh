#!/bin/bash
# Makes the Ignition files, in an empty folder, since a used one keeps its old certificates. Prints what state keeps.
source "${0%/*}/step.sh"
folder=$state/install

make_ignition() {
  local made=$work/install path
  [[ ! -s /var/www/slipway/logs/installed ]] || fail "a machine has just taken the old Ignition files. Run pulumi up again."
  install -d -m 700 "$made"
  echo "${setting[install-config]}" >"$made/install-config.yaml"
  installer create manifests --dir "$made"
  sed -i -E "s/^( *mastersSchedulable:).*/\1 ${setting[masters-schedulable]}/" "$made/manifests/cluster-scheduler-02-config.yml"
  grep -q "mastersSchedulable: ${setting[masters-schedulable]}" "$made/manifests/cluster-scheduler-02-config.yml"
  for path in "${!content[@]}"; do printf %s "${content[$path]}" >"$made/$path"; done
  installer create ignition-configs --dir "$made"
  echo "${setting[settings]}" >"$made/settings.json"
  rm -rf "$folder/settings.json" "$folder"
  mv "$made" "$folder"
}

installer() { openshift-install "$@" &>"$work/said" || fail "openshift-install $1 $2 failed: $(tail -n 15 "$work/said")"; }

begin "$@"
if [[ $this_run == make ]]; then make_ignition; fi
[[ -e $folder/bootstrap.ign ]] || fail "the install's files are neither here nor in the stack's state. Run pulumi destroy, and start over."
result=$(jq -cn --arg bootstrapSum "$(sum_of "$folder/bootstrap.ign")" \
  --rawfile master "$folder/master.ign" --rawfile worker "$folder/worker.ign" \
  --rawfile kubeconfig "$folder/auth/kubeconfig" --rawfile password "$folder/auth/kubeadmin-password" \
  '{$bootstrapSum, $master, $worker, $kubeconfig, $password}')
finish
echo "@slipway result $result"
