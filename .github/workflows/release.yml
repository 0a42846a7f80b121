# Publishes the binaries, their installers and the server's image for a tag. See docs/releasing.md.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  audit:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked cargo-audit
      - run: cargo audit

  check:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        script: [run, release]
    steps:
      # The catalog is compared with that of the previous tag.
      - uses: actions/checkout@v6
        with: { persist-credentials: false, fetch-depth: 0 }
      - uses: actions/setup-node@v6
        with: { node-version: 24 }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      # .ci/plugins needs user namespaces, which Ubuntu restricts.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/${{ matrix.script }}

  binaries:
    strategy:
      matrix:
        # The oldest Ubuntu there is, so that the binaries need an old glibc.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo fetch --locked
      - uses: ./.github/actions/dist
      # The manifest gives the installers each archive's checksum and the glibc that it needs.
      - run: |
          mkdir upload
          dist build --tag "$GITHUB_REF_NAME" --artifacts local --target "$TARGET" \
            --output-format json >"upload/$TARGET-dist-manifest.json"
          jq -r '.upload_files[]' "upload/$TARGET-dist-manifest.json" | xargs -I{} cp {} upload
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.target }}
          path: upload

  publish:
    needs: [audit, check, binaries]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: ./.github/actions/dist
      - uses: actions/download-artifact@v8
        with: { pattern: dist-*, path: target/distrib, merge-multiple: true }
      - run: dist build --tag "$GITHUB_REF_NAME" --artifacts global --output-format json >manifest.json
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rm target/distrib/*-dist-manifest.json
          jq -r '.announcement_github_body // ""' manifest.json >notes.md
          gh release create "$GITHUB_REF_NAME" target/distrib/* --verify-tag --notes-file notes.md \
            --prerelease="$(jq .announcement_is_prerelease manifest.json)"

  image:
    needs: publish
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker build --tag "$image" .
          docker run --rm "$image" --version
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"
