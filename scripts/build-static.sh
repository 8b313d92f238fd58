#!/bin/sh
# Builds a static binary for this Linux machine, and lays out the container's file tree in
# target/image. The binary is position-independent, so that its addresses are randomised.
#
# With --profile-guided it is built twice, the second time for what bench/train.py ran.
set -eu
cd "$(dirname "$0")/.."

# With --target, the flags spare build scripts and macros, which cannot be static.
target=$(rustc --print host-tuple)
build() {
  RUSTFLAGS="-C target-feature=+crt-static $*" cargo build --release --locked --target "$target"
}

if [ "${1:-}" = --profile-guided ]; then
  profiles=$(mktemp -d)
  trap 'rm -rf "$profiles"' EXIT
  build -C "profile-generate=$profiles"
  python3 -B bench/train.py "target/$target/release/policy-generator"
  # It must be of the compiler's own LLVM, as that of `rustup component add llvm-tools` is.
  merger=${LLVM_PROFDATA:-$(rustc --print target-libdir)/../bin/llvm-profdata}
  "$merger" merge -o "$profiles/merged" "$profiles"/*.profraw
  build -C "profile-use=$profiles/merged"
else
  build
fi

rm -rf target/image
mkdir -p target/image/etc target/image/work
cp "target/$target/release/policy-generator" target/image/
# kustomize and kpt ask for the user by name.
echo 'nobody:x:65534:65534::/:/sbin/nologin' > target/image/etc/passwd
chmod -R a+rX target/image
