#!/bin/bash
# Signs requests to an S3 store. curl does that wrongly before 7.87, and openssl would have the key on its command line.
declare origin bucket_path region key_id signing_key ca

sha256() { sha256sum | cut -c -64; }

# hmac HEX-KEY TEXT: the key has at most 64 bytes.
hmac() {
  local key=$1 inner='' outer='' index sum
  while ((${#key} < 128)); do key+='00'; done
  for ((index = 0; index < 128; index += 2)); do
    printf -v inner '%s\\x%02x' "$inner" $((16#${key:index:2} ^ 0x36))
    printf -v outer '%s\\x%02x' "$outer" $((16#${key:index:2} ^ 0x5c))
  done
  sum=$(printf '%b%s' "$inner" "$2" | sha256)
  for ((index = 0; index < 64; index += 2)); do outer+="\\x${sum:index:2}"; done
  printf %b "$outer" | sha256
}

# signed_headers METHOD PATH QUERY SHA-256
signed_headers() {
  local time scope request part key=$signing_key names='host;x-amz-content-sha256;x-amz-date'
  time=$(date -u +%Y%m%dT%H%M%SZ) scope=${time%T*}/$region/s3/aws4_request
  request=$(printf '%s\n' "$1" "$2" "$3" "host:${origin#*//}" "x-amz-content-sha256:$4" "x-amz-date:$time" "" "$names" "$4")
  for part in ${scope//\// }; do key=$(hmac "$key" "$part"); done
  key=$(hmac "$key" "AWS4-HMAC-SHA256"$'\n'"$time"$'\n'"$scope"$'\n'"$(printf %s "$request" | sha256)")
  printf '%s\n' "x-amz-content-sha256: $4" "x-amz-date: $time" \
    "Authorization: AWS4-HMAC-SHA256 Credential=$key_id/$scope, SignedHeaders=$names, Signature=$key"
}

# s3 METHOD KEY [QUERY [FILE]]: prints the answer. AppArmor 5 keeps curl out of most folders, so it gets pipes.
s3() {
  local path=$bucket_path${2:+/$2} query=${3:-} body=${4:-/dev/null} said
  local options=(--silent --show-error --fail-with-body --connect-timeout 15 --speed-limit 1000 --speed-time 60 --request "$1")
  [[ $1 != PUT ]] || options+=(--upload-file - --header "Content-Length: $(stat -c %s "$body")" --header Transfer-Encoding: --header Expect:)
  [[ -z $ca ]] || options+=(--cacert /dev/fd/3)
  said=$(curl "${options[@]}" --header @<(signed_headers "$1" "$path" "$query" "$(sha256 <"$body")") "$origin$path${query:+?$query}" \
    < <(cat "$body") 3< <(echo "$ca") 2>&1) && echo "$said" && return
  echo "Error: the store at $origin$bucket_path did not take a $1: $(sed 's/<Code>/ /; s/<\/Message>.*//; s/<[^>]*>/ /g' <<<"$said" | tr -s ' \n' ' ')" >&2
  return 1
}

# s3_keys PREFIX: prints them in order.
s3_keys() {
  local page keys after=''
  while true; do
    page=$(s3 GET "" "list-type=2&prefix=${1//\//%2F}${after:+&start-after=${after//\//%2F}}") || return
    keys=$(grep -o '<Key>[^<]*' <<<"$page" | cut -c 6-) || return 0
    echo "$keys"
    [[ $page == *"<IsTruncated>true"* ]] || return 0
    after=${keys##*$'\n'}
  done
}
