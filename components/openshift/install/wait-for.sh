#!/bin/bash
# Lets the installer watch for a while, and prints how far it has got. It only observes, so it can be cut short.
source "${0%/*}/step.sh"
enter "$@"
folder=$state/waiting
install -d -m 700 "$folder" "$folder/auth"
cp /etc/slipway/kubeconfig "$folder/auth/kubeconfig"
# The installer insists on this file, and logs what is in it.
echo "(see the stack's outputs)" >"$folder/auth/kubeadmin-password"
if timeout "${setting[seconds]}" openshift-install wait-for "${setting[stage]}" --dir "$folder" --log-level debug &>"$work/said"; then
  if [[ ${setting[stage]} == bootstrap-complete ]]; then keep bootstrapped ""; fi
  echo "@slipway done"
else
  echo "@slipway progress $(grep -viE 'interrupt|signal' "$work/said" | tail -n 1 | sed 's/^level=[a-z]* msg=//' | cut -c -400)"
fi
