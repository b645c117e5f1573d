#!/usr/bin/env bash
# Installs or upgrades the course from a bundle, without the network.
# Usage: BUNDLE/install.sh ROOT INSTRUCTOR. ROOT must have the same path on every node.
# It leaves the class, the exchange and settings.toml as they are.
set -euo pipefail
root=$(realpath -m "${1:?Give the directory to install into.}")
instructor=${2:?Give the account of the instructor.}
bundle=$(cd "$(dirname "$0")" && pwd)
# The real interpreter: students may be unable to follow a link to it, such as a virtual environment's.
python=$("${PYTHON:-python3.14}" -c 'import os, sys; print(os.path.realpath(sys._base_executable))')

fail() {
  echo "$1" >&2
  exit 1
}
[ -d "$bundle/wheels" ] || fail "Run the install.sh in a bundle. deploy/bundle.sh makes one."
expected=$(cat "$bundle/python.txt") actual=$("$python" --version)
[ "${expected%.*}" = "${actual%.*}" ] && [ "${expected##*.}" -le "${actual##*.}" ] ||
  fail "The bundle is for $expected, but $python is $actual. Give both steps the same PYTHON."
account=$(id -u "$instructor")
[ "$(id -u)" = 0 ] || [ "$(id -u)" = "$account" ] || fail "Run this as root or as $instructor."
umask 022
mkdir -p "$root"
for path in "$root" "$python"; do
  while [ "$path" != / ]; do
    [ -n "$(find "$path" -maxdepth 0 -perm /011)" ] ||
      fail "Students cannot enter $path. Choose another ROOT, or set PYTHON to one that all can run."
    path=$(dirname "$path")
  done
done

# Inaccessible until the solutions are locked, so they stay private even if this stops half way.
install -d -m 700 "$root/env"
# Packages installed for another Python are of no use to this one. Jupyter's settings in etc/ stay.
if [ "$(realpath -m "$root/env/bin/python")" != "$python" ]; then
  rm -rf "${root:?}"/env/{bin,include,lib,share}
fi
"$python" -m venv "$root/env"
offline=(--quiet --no-index --find-links "$bundle/wheels")
"$root/env/bin/python" -m pip --isolated install "${offline[@]}" uv
# Students cannot write here, so uncompiled code would be compiled again by every kernel.
"$root/env/bin/uv" pip install "${offline[@]}" --python "$root/env" --no-config --no-cache \
  --compile-bytecode --upgrade --reinstall-package augcourse --requirements "$bundle/requirements.txt"
solutions=$(echo "$root"/env/lib/python*/site-packages/augcourse/_course/solutions)
chmod 700 "$solutions"
chown "$instructor" "$solutions"

cp -r "$bundle/jupyter/." "$root/env/etc/jupyter"
cp -r "$bundle"/{jupyterhub_config.py,formgrader} "$root"
[ -e "$root/settings.toml" ] ||
  sed "s/INSTRUCTOR/$instructor/" "$bundle/settings.toml" >"$root/settings.toml"
[ -e "$root/exchange" ] || install -d -m 1777 "$root/exchange"
[ -e "$root/exchange/class" ] || install -d -m 755 -o "$instructor" "$root/exchange/class"
[ -e "$root/class" ] || install -d -m 700 -o "$instructor" "$root/class"
chmod 755 "$root/env"
echo "Installed $("$root/env/bin/augcourse" --version) in $root."
