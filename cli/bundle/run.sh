#!/bin/bash
# bundle/run [COMMAND...]: runs a command with this bundle's programs, in the folder of a stack file.
# With no command it runs pulumi up on that stack.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
# A drive with FAT or exFAT loses the executable bit.
[[ -x $bundle/bin/pulumi ]] || chmod +x "$bundle"/bin/*

# A project that has packages of its own keeps them.
sum=$(sha256sum <"$bundle/slipway.tar.gz" | cut -c -64) unpacked=.slipway-bundle
if [[ ! -e node_modules || -e $unpacked && $(<"$unpacked") != "$sum" ]]; then
  if ! grep -qF "$sum" "$bundle/lock.json"; then
    echo "$bundle/slipway.tar.gz is damaged. Copy it again from where the bundle was made." >&2
    exit 1
  fi
  echo "Unpacking Slipway..." >&2
  : >"$unpacked"
  rm -rf node_modules
  tar --extract --no-same-owner --skip-old-files --file "$bundle/slipway.tar.gz"
  mkdir node_modules/.bin
  ln -s ../slipway/bin/slipway.js node_modules/.bin/slipway
  echo "$sum" >"$unpacked"
fi

PATH=$bundle/bin:$PWD/node_modules/.bin:$PATH
[[ ! -e $bundle/for-a-lab ]] || PATH+=:$PWD/node_modules/slipway/lab/stand-ins/bin
export PATH PULUMI_SKIP_UPDATE_CHECK=true PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true
if [[ -z ${PULUMI_BACKEND_URL:-} && ! -e ${PULUMI_HOME:-$HOME/.pulumi}/credentials.json ]]; then
  export PULUMI_BACKEND_URL="file://$PWD?metadata=skip"
fi

if [[ ${1:--} != -* ]]; then exec "$@"; fi
files=(Pulumi.*.yaml)
if [[ ${#files[@]} != 1 || ! -e ${files[0]} ]]; then
  echo "This folder needs exactly one stack file, named as in Pulumi.prod.yaml. Otherwise give a command: $0 pulumi up --stack prod" >&2
  exit 1
fi
stack=${files[0]#Pulumi.}
pulumi stack select --create "${stack%.yaml}"
exec pulumi up "$@"
