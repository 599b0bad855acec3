#!/bin/bash
# The one way in which a file from outside reaches a host: verified, then cached.
declare state work
declare -A setting

architecture() { if [[ $(uname -m) == aarch64 ]]; then echo arm64; else echo amd64; fi; }

# The proxy may hold a password, so it travels in the environment of one command.
with_proxy() {
  if [[ -n ${setting[proxy]:-} ]]; then
    http_proxy=${setting[proxy]} https_proxy=${setting[proxy]} no_proxy=${setting[no-proxy]} "$@"
  else
    "$@"
  fi
}

# curl writes to a pipe, since an AppArmor profile may keep it out of Slipway's folder.
# It cannot take back what it has sent there, so each try is a new curl.
get() {
  local url=$1 pause said
  [[ -z ${setting[mirror]:-} ]] || url=${setting[mirror]}/${url#https://}
  for pause in 1 2 4 -; do
    said=$({ with_proxy curl --silent --show-error --fail --location --globoff --connect-timeout 15 \
      --speed-limit 1000 --speed-time 60 "$url" | cat >"$2"; } 2>&1) && return
    [[ $pause != - && $said != *"error: 40"[0-7]* ]] || break
    sleep "$pause"
  done
  fail "cannot download $url ($said). ${3:-Give the host a way there, or set slipway:downloads.mirror or .proxy.}"
}

# Upstreams publish a bare sum, a list of sums and names that may be signed, or a GitHub release with each asset's digest.
# sums.ts reads the same forms on the deploying machine.
published_sum() {
  local name=$1 source=$2
  if [[ $source == https://api.github.com/* ]]; then
    get "$source" "$work/release" "GitHub allows an address 60 requests an hour, so set the SHA-256 of $name under slipway:downloads.checksums."
    tr -d ' \t\r\n' <"$work/release" | tr ',{' '\n' |
      awk -F '"' '$2 == "name" { asset = $4 } $2 == "digest" && $4 ~ /^sha256:/ { print substr($4, 8), asset }' >"$work/sums"
  else
    get "$source" "$work/sums"
  fi
  tr -d '\r' <"$work/sums" | awk -v name="$name" '
    length($1) != 64 || $1 ~ /[^0-9a-fA-F]/ { next }
    NF == 1 { bare = $1; bares++ }
    NF == 2 { sub(/^.*[*\/]/, "", $2); if ($2 == name && named == "") named = $1 }
    END { print tolower(named == "" && bares == 1 ? bare : named) }'
}

# The deploying machine asks GitHub once for all nodes, and the step's revision carries the answer as NAME=SUM,NAME=SUM.
given_sum() { tr , '\n' <<<"${this_run:-}" | awk -F = -v name="$1" '$1 == name { print $2 }'; }

# OpenSSL uses the processor's own SHA instructions, which Debian's sha256sum does not, but is slower to start.
sum_of() {
  local said
  if [[ $1 == */bin/* || $1 == */cache/* || $1 == */download ]] && hash openssl 2>/dev/null; then
    said=$(openssl dgst -sha256 -r <"$1")
  else
    said=$(sha256sum <"$1")
  fi
  echo "${said:0:64}"
}

cache_path() { echo "$state/cache/$(printf %s "$1" | sha256sum | cut -c -16)-${1##*/}"; }

# fetch URL SUMS: sets `fetched` to the verified file. A pinned checksum wins over a published one.
fetch() {
  local url=$1 name=${1##*/} wanted found
  fetched=$(cache_path "$url")
  wanted=$(each pin | awk -v url="$url" '$1 == url { print $2 }')
  if [[ -f $fetched && $(sum_of "$fetched") == "${wanted:-$(cat "$fetched.sum" 2>/dev/null)}" ]]; then return; fi
  [[ $url == https://* && ${setting[mirror]:-} != file:* ]] || fail "$name has not arrived from the deploying machine. Run pulumi up again."
  [[ -n $wanted ]] || wanted=$(given_sum "$name")
  [[ -n $wanted || $2 == - ]] || wanted=$(published_sum "$name" "$2") || exit
  [[ -n $wanted ]] || fail "no checksum is known for $url. Set one under slipway:downloads.checksums."
  get "$url" "$work/download"
  found=$(sum_of "$work/download")
  [[ $found == "$wanted" ]] ||
    fail "$name has the checksum $found, not $wanted, and was not installed. Check its source, and slipway:downloads.checksums."
  mkdir -p "$state/cache"
  echo "$found" >"$fetched.sum"
  mv "$work/download" "$fetched"
}

unpack_fetched() {
  rm -rf "$work/unpacked"
  mkdir "$work/unpacked"
  tar --extract --gzip --no-same-owner --file "$fetched" --directory "$work/unpacked"
}

# Each download is "URL SUMS MEMBER=PATH...". A file that is no archive has the one member "-".
install_downloads() {
  local line words program
  while read -r line; do
    read -ra words <<<"${line//\{arch\}/$(architecture)}"
    fetch "${words[0]}" "${words[1]}"
    if [[ ${words[2]} == -=* ]]; then
      place 755 "${words[2]#*=}" "$fetched"
    else
      unpack_fetched
      for program in "${words[@]:2}"; do place 755 "${program#*=}" "$work/unpacked/${program%%=*}"; done
    fi
  done < <(each download)
}
