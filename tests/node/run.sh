#!/bin/bash
# Usage: run.sh BIDE CHECKOUT PREFIX...
# Runs the tests of Node's test/parallel that select.js picks for each PREFIX, such as `stream`, and counts them. A test
# that skips itself is not counted. With NODE=PATH, neither is a failure that this Node 26 shares. Logs go to LOGS.
set -u
bide=$(realpath "$1") folder=$(realpath "$2/test/parallel")
shift 2
export bide folder LOGS=${LOGS:-$(mktemp -d)} NODE_SKIP_FLAG_CHECK=1
mkdir -p "$LOGS"
if [ -n "${NODE:-}" ] && ! "$NODE" --version | grep -q '^v26\.'; then
  echo "$NODE is not Node 26" >&2
  exit 2
fi

attempt() {
  local scratch status
  scratch=$(mktemp -d)
  (cd "$folder/../.." && NODE_TEST_DIR=$scratch setsid -w timeout -k 1 "${TIMEOUT:-20}" "$1" "$folder/$2" </dev/null >"$3" 2>&1)
  status=$?
  rm -rf "$scratch"
  return $status
}

run_one() {
  if attempt "$bide" "$1" "$LOGS/$1.log"; then
    grep -q '^1\.\.0 # Skipped' "$LOGS/$1.log" || echo ok
    rm "$LOGS/$1.log"
  elif [ -z "${NODE:-}" ] || attempt "$NODE" "$1" /dev/null; then
    echo "FAIL $1"
  fi
}
export -f attempt run_one

for prefix in "$@"; do
  "$bide" "$(dirname "$0")/select.js" "$folder" "$prefix" | xargs -r -n 1 -P "${JOBS:-2}" bash -c 'run_one "$0"' 2>/dev/null |
    awk -v prefix="$prefix" '/^ok/ { passed++ } /^FAIL/ { print; failed++ } END { printf "%s: %d passed, %d failed\n", prefix, passed, failed }'
done
