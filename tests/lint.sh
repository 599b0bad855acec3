#!/bin/bash
# Types, ESLint, Prettier and shellcheck, side by side.
set -euo pipefail
cd "${0%/*}/.."
PATH=$PWD/node_modules/.bin:$PATH
mapfile -t scripts < <(grep -rlI --exclude-dir={node_modules,.git,dist} --exclude='*.md' -x '#!/bin/bash' .)

tsc &
eslint --max-warnings 0 . &
prettier --check --log-level warn . &
shellcheck "${scripts[@]}" &
for check in $(jobs -p); do wait "$check" || failed=1; done
exit "${failed:-0}"
