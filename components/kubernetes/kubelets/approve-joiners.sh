#!/bin/bash
# Runs while nodes join. A kubelet that has to wait for its certificate backs off, and then joins seconds late.
source "${0%/*}/kube.sh"

# A watch ends when the API server restarts.
while :; do
  kube get csr --watch --request-timeout=0 -o go-template='{{if not .status.conditions}}{{"\n"}}{{end}}' | while read -r; do
    # One pass serves all that have come in by now.
    while read -rt 0.05; do :; done
    bash "${0%/*}/approve.sh"
  done
  sleep 2
done
