#!/usr/bin/env bash
# Prints the digest that keys the cache, and that ties a release to its source.
set -euo pipefail
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"
source_digest
