#!/usr/bin/env bash
# Gathers all that install.sh needs, for a cluster with no internet.
# Usage: deploy/bundle.sh DIRECTORY [EXTRAS], where EXTRAS is such as cuda13 or cuda12,libraries.
# PYTHON (default python3.14) must be no newer than the cluster's, on the same kind of machine.
set -euo pipefail
bundle=${1:?Give a directory for the bundle.}
extras=hub${2:+,$2}
clone=$(cd "$(dirname "$0")/.." && pwd)

if [ -e "$bundle" ]; then
  echo "$bundle exists. Give a new name." >&2
  exit 1
fi
# It holds the solutions.
mkdir -m 700 "$bundle"
trap 'rm -rf "$bundle"' EXIT
"${PYTHON:-python3.14}" -m venv "$bundle/tools"
"$bundle/tools/bin/python" -m pip wheel --quiet --wheel-dir "$bundle/wheels" \
  --constraint "$clone/constraints.txt" uv "$clone[$extras]"
rm -r "$bundle/tools"
"${PYTHON:-python3.14}" --version >"$bundle/python.txt"
echo "augcourse[$extras]" >"$bundle/requirements.txt"
cp -r "$clone"/deploy/{install.sh,settings.toml,jupyterhub_config.py,jupyter,formgrader} "$bundle"
trap - EXIT
echo "Made $bundle. On the cluster, run its install.sh."
