#!/bin/sh
# Fails if the policies differ in meaning from expected.yaml. With --update, accepts them.
set -eu
cd "$(dirname "$0")"
policy-generator check --strict .
if [ "${1:-}" = --update ]; then
  policy-generator build . > expected.yaml
fi
policy-generator diff expected.yaml .
