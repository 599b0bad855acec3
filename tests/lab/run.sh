#!/bin/bash
# npm run test:lab [-- NAME... [JEST OPTIONS]]. A name is a group or a file under tests/lab.
set -euo pipefail
paths=()
while [[ ${1:--} != -* ]]; do
  paths+=("/tests/lab/(.*/)?${1}[/.]")
  shift
done
exec npx jest "${paths[@]}" --runInBand --reporters default --reporters ./tests/support/progress.js "$@" --selectProjects lab
