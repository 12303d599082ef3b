#!/usr/bin/env bash
# archive.sh TARGET BINARIES OUTPUT: packs the binaries in the folder BINARIES, as install.sh and cargo-binstall
# expect to find them in a release.
set -euo pipefail
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

name=$(archive_name "$1")
suffix=
[[ $1 != *windows* ]] || suffix=.exe
mkdir -p "$3/$name"
cp "$2/serialcheck$suffix" "$2/cargo-serialcheck$suffix" "$source_folder"/{README.md,LICENSE-*} "$3/$name"
cd "$3"
tar -czf "$name.tar.gz" "$name"
sha256 "$name.tar.gz" >"$name.tar.gz.sha256"
rm -r "$name"
