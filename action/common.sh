# shellcheck shell=bash
# What the Action and the release workflow must agree on. macOS runs all of these scripts with bash 3.2.

source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

version() {
  sed -n 's/^version = "\(.*\)".*/\1/p' "$source_folder/Cargo.toml" | head -n 1
}

# archive_name TARGET: one of the names that cargo-binstall tries by default.
archive_name() {
  echo "serialcheck-$1-v$(version)"
}

# Of the named files, or of standard input.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum -b "$@"; else shasum -a 256 -b "$@"; fi
}

# Names all that the binary is built from.
source_digest() (
  cd "$source_folder" || exit
  files=()
  while IFS= read -r file; do files+=("$file"); done < <(find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort)
  sha256 "${files[@]}" | sha256 | cut -c 1-64
)
