#!/bin/bash
# sign.sh REPOSITORY KEY: signs a flat repository with a key that is then thrown away, and writes that key's public half.
set -euo pipefail
GNUPGHOME=$(mktemp -d)
export GNUPGHOME
trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT
gpg --quiet --batch --passphrase '' --quick-generate-key "Slipway lab" rsa3072 sign never
gpg --quiet --batch --yes --clearsign --output "$1/InRelease" "$1/Release"
gpg --armor --export >"$2"
