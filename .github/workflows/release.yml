name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, platform: linux-amd64}
          - {runner: ubuntu-24.04-arm, platform: linux-arm64}
          - {runner: macos-15-intel, platform: darwin-amd64}
          - {runner: macos-15, platform: darwin-arm64}
    runs-on: ${{ matrix.runner }}
    env:
      NAME: policy-generator-${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable
      - if: runner.os == 'Linux'
        run: |
          rustup component add llvm-tools
          scripts/build-static.sh --profile-guided
          cp target/image/policy-generator "$NAME"
      - if: runner.os == 'macOS'
        run: cargo build --release --locked && cp target/release/policy-generator "$NAME"
      - name: Run the main job
        run: |
          "./$NAME" -C testdata/cases/templates policy-generator.yaml |
            diff - testdata/cases/templates/expected.yaml
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ env.NAME }}
          path: ${{ env.NAME }}

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum policy-generator-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes \
            policy-generator-* SHA256SUMS
