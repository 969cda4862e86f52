#!/bin/sh
# Installs those of the named Debian packages that are missing, and says so.
set -eu
command -v dpkg-query >/dev/null || exit 0

is_present() {
  dpkg-query -W -f '${Status}\n' "$1" 2>/dev/null | grep -q 'ok installed'
}

missing=
for package in "$@"; do
  is_present "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing missing Debian packages:$missing"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
