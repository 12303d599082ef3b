# A tag such as v1.2.3 drafts a release with an archive and a wheel for each platform. Run by hand, it only builds them.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: Build for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, libc: "2_28" }
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, libc: musllinux_1_2 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, libc: "2_28" }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, libc: musllinux_1_2 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, libc: auto }
          - { runner: macos-15, target: aarch64-apple-darwin, libc: auto }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, libc: auto }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build the wheel
        uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.libc }}
          args: --locked --profile dist --out wheels
      - name: Try the binary
        run: |
          "target/$TARGET/dist/cargo-serialcheck" serialcheck --fail-on never fixtures/downloads/faulty.rs >report.txt
          grep mismatched-pop report.txt
      - name: Pack the same binaries
        run: |
          bash action/archive.sh "$TARGET" "target/$TARGET/dist" assets
          cp wheels/*.whl assets
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: assets-${{ matrix.target }}
          path: assets
          if-no-files-found: error

  draft:
    name: Draft the release
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write # To create the release.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: assets-*
          merge-multiple: true
          path: assets
      - name: Attach the assets
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          source action/common.sh
          if [[ $GITHUB_REF_NAME != "v$(version)" ]]; then
            echo "::error::the tag must be v$(version), as in Cargo.toml"
            exit 1
          fi
          source_digest >assets/source-digest.txt
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes assets/*
