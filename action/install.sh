#!/usr/bin/env bash
# Puts the serialcheck that this commit describes in $RUNNER_TEMP/serialcheck/bin: cached, released, or else built.
set -euo pipefail
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

# tar would take a Windows drive letter for a host.
root=$(cd "$RUNNER_TEMP" && pwd)/serialcheck
mkdir -p "$root/bin"
cd "$root"

target() {
  case "$RUNNER_OS-$RUNNER_ARCH" in
    Linux-X64) echo x86_64-unknown-linux-musl ;;
    Linux-ARM64) echo aarch64-unknown-linux-musl ;;
    macOS-X64) echo x86_64-apple-darwin ;;
    macOS-ARM64) echo aarch64-apple-darwin ;;
    Windows-X64) echo x86_64-pc-windows-msvc ;;
    *) return 1 ;;
  esac
}

download() {
  curl --fail --silent --location --retry 3 --connect-timeout 30 --max-time 300 --output "$1" \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$(version)/$1"
}

# The commits after a release still carry its version, so the release counts only if it has the same source.
is_released() {
  [[ -n ${ACTION_REPOSITORY:-} ]] && download source-digest.txt && [[ $(<source-digest.txt) == "$(source_digest)" ]]
}

# A binary that was built on another image may not start on this one.
if bin/serialcheck --version >/dev/null 2>&1; then
  echo "serialcheck: using the cached binary"
elif triple=$(target) && name=$(archive_name "$triple") && is_released &&
  download "$name.tar.gz" && download "$name.tar.gz.sha256"; then
  if [[ $(sha256 "$name.tar.gz") != "$(<"$name.tar.gz.sha256")" ]]; then
    echo "::error title=serialcheck::$name.tar.gz does not match its checksum"
    exit 2
  fi
  tar -xzf "$name.tar.gz"
  cp "$name"/*serialcheck* bin
  echo "serialcheck: using the binary of release v$(version)"
elif command -v cargo >/dev/null; then
  echo "serialcheck: no release has this source for this runner, so it is built"
  # From here, the checked project's rust-toolchain.toml and Cargo config do not apply.
  cargo install --locked --force --path "$source_folder" --root .
else
  echo "::error title=serialcheck::no release has this source for this runner; install Rust in an earlier step"
  exit 2
fi
