#!/bin/sh
# Runs the container's file tree as kpt would run the image: as `nobody`, with no network and
# none of the host's files.
set -eu
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r examples/kpt "$scratch/package"
[ "$(id -u)" = 0 ] && as_root= || as_root=sudo
confined="$as_root unshare --net chroot --userspec=nobody:65534"
function="$confined $PWD/target/image /policy-generator"
sed -i "s|exec: policy-generator|exec: $function|" "$scratch/package/Kptfile"
kpt fn render --allow-exec "$scratch/package"
grep 'Authorised use only' "$scratch/package/generated/banner/policy_login-banner.yaml"
