# A tag such as v1.2.3 builds the binaries and drafts a release, which a maintainer then publishes.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, build: build-static }
          - { os: ubuntu-24.04-arm, build: build-static }
          # macOS has no static libc.
          - { os: macos-15, build: build --release --locked --target host-tuple }
          - { os: macos-15-intel, build: build --release --locked --target host-tuple }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: cargo ${{ matrix.build }}
      - name: Check the version, and pack
        run: |
          target=$(rustc --print host-tuple)
          binary=target/$target/release/anti-hall
          test "$("$binary" --version)" = "anti-hall ${GITHUB_REF_NAME#v}"
          name=anti-hall-$GITHUB_REF_NAME-$target
          mkdir "$name"
          cp "$binary" README.md CHANGELOG.md LICENSE "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: "*.tar.gz"
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *.tar.gz SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
