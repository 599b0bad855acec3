#!/bin/bash
# packages.sh ARCHIVE REPOSITORY KEY NEED...: packs a repository of these packages and all that they depend on.
# They come from the given repository, or with none from this machine's own. It needs no root, and installs nothing.
set -euo pipefail
archive=$1 repository=$2 work=${1%/*} debs=() rpms=()
for need in "${@:4}"; do
  read -r _ deb rpm <<<"$need"
  [[ $deb == - ]] || debs+=("$deb")
  [[ $rpm == - ]] || rpms+=("$rpm")
done
printf %s "$3" >"$work/packages.asc"
mkdir "$work/repository"
cd "$work/repository"

gather_debs() {
  local file options=(-qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "Dir::State::Status=$work/status")
  options+=(-o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$work"/{lists,cache/archives}/partial
  : >"$work/status"
  if [[ -n $repository ]]; then
    echo "deb [signed-by=$work/packages.asc] $repository ./" >"$work/sources.list"
    options+=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-)
  fi
  apt-get "${options[@]}" update
  # A host needs AppArmor's parser only where its kernel has AppArmor on.
  if apt-cache "${options[@]}" show apparmor 2>/dev/null | grep '^Filename' >/dev/null; then debs+=(apparmor); fi
  apt-get "${options[@]}" --yes --download-only --no-install-recommends install "${debs[@]}"
  for file in "$work"/cache/archives/*.deb; do
    mv "$file" "$(basename "${file//%/-}")"
  done
  for file in *.deb; do
    dpkg-deb --field "$file"
    printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$file" "$(stat -c %s "$file")" "$(sha256sum <"$file" | cut -c -64)"
  done >Packages
}

gather_rpms() {
  local options=(--quiet --setopt=install_weak_deps=False)
  [[ -z $repository ]] || options+=("--repofrompath=slipway,$repository" --repo=slipway)
  dnf "${options[@]}" download --resolve --alldeps "${rpms[@]}"
  if [[ -n $repository ]]; then
    rpmkeys --dbpath "$work/keys" --import "$work/packages.asc"
    rpmkeys --dbpath "$work/keys" --define '_pkgverify_level all' --checksig ./*.rpm
  fi
  createrepo_c --quiet .
}

if command -v apt-get >/dev/null; then gather_debs; else gather_rpms; fi
tar --create --file "$archive" .
