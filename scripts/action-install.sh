#!/usr/bin/env bash
# The first step of action.yml: puts the action's own version of the program on the job's PATH.
set -euo pipefail

fail() {
  echo "::error::$1"
  exit 2
}

case $INPUT_INSTALL in
  true) ;;
  false)
    command -v policy-generator || fail "policy-generator is not on PATH, and 'install' is false"
    exit
    ;;
  *) fail "'install' must be true or false" ;;
esac

# The names are those of .github/workflows/release.yml.
case $RUNNER_OS/$RUNNER_ARCH in
  Linux/X64) asset=policy-generator-linux-amd64 ;;
  Linux/ARM64) asset=policy-generator-linux-arm64 ;;
  macOS/X64) asset=policy-generator-darwin-amd64 ;;
  macOS/ARM64) asset=policy-generator-darwin-arm64 ;;
  *) fail "policy-generator runs on Linux and macOS, on x64 and arm64" ;;
esac

download() {
  local release=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF
  curl --fail --silent --show-error --location --retry 3 --output "$1" "$release/$1"
}

verify_checksum() {
  local sha256=(sha256sum)
  command -v sha256sum >/dev/null || sha256=(shasum --algorithm 256)
  grep --quiet --line-regexp --fixed-strings "$("${sha256[@]}" "$asset")" SHA256SUMS
}

root=$(mktemp -d "$RUNNER_TEMP/policy-generator.XXXXXX")
cd "$root"
if [[ $ACTION_REF == v* ]] && download "$asset" && download SHA256SUMS; then
  verify_checksum || fail "$asset does not match the checksum in its release"
  mkdir bin
  install -m 755 "$asset" bin/policy-generator
else
  echo "This revision of the action has no release to download, so it is compiled."
  command -v cargo >/dev/null || fail "install Rust, or name a release's tag in 'uses'"
  cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$root"
fi
echo "$root/bin" >> "$GITHUB_PATH"
