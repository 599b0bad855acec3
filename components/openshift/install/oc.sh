#!/bin/bash
# Runs oc with the words that it is given.
source "${0%/*}/step.sh"
enter "$@"
mapfile -t words < <(each word)
echo "@slipway output"
oc --kubeconfig /etc/slipway/kubeconfig --cache-dir="$work" "${words[@]}" <<<"${setting[input]:-}" || exit
