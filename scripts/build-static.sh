#!/bin/sh
# Builds a static binary for this Linux machine, and lays out the container's file tree in
# target/image. The binary is position-independent, so that its addresses are randomised.
set -eu
cd "$(dirname "$0")/.."

# With --target, the flag spares build scripts and macros, which cannot be static.
target=$(rustc --print host-tuple)
RUSTFLAGS="-C target-feature=+crt-static" cargo build --release --locked --target "$target"

rm -rf target/image
mkdir -p target/image/etc target/image/work
cp "target/$target/release/policy-generator" target/image/
# kustomize and kpt ask for the user by name.
echo 'nobody:x:65534:65534::/:/sbin/nologin' > target/image/etc/passwd
chmod -R a+rX target/image
