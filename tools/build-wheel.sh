#!/usr/bin/env bash
# Builds a wheel that carries its codec libraries, for Linux as new as this machine's.
#
#   build-wheel.sh OUT     needs build and auditwheel in the `python` on the PATH
set -euo pipefail
out=${1:?usage: build-wheel.sh OUT}
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT
python -m build --wheel --outdir "$plain" "$(dirname "$0")/.."
[ ! -d "$out" ] || find "$out" -name 'stoker-*.whl' ! -name '*manylinux2014*' -delete
python -m auditwheel repair --wheel-dir "$out" "$plain"/*.whl
