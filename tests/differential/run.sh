#!/bin/sh
# Runs random programs in several ways, and compares what they print.
#
# Usage: run.sh BIDE [COUNT [FIRST_SEED]]
#   NODE=PATH   compare with this Node 26; without it the modes are compared with --jitless
#   MODES=LIST  of default, jitless, jit-eager and gc-stress, which are the default, and generators and state-machine,
#               which lower the program and run the result on NODE, or else on BIDE
#   KEEP=DIR    keep the programs there, with the expected output, which a later run reuses
set -eu
here=$(dirname "$0")
bide=$1 count=${2:-30} first=${3:-1}
modes=${MODES:-default jitless jit-eager gc-stress}
work=${KEEP:-$(mktemp -d)}
mkdir -p "$work"

if [ -n "${NODE:-}" ] && ! "$NODE" --version | grep -q '^v26\.'; then
  echo "$NODE is not Node 26" >&2
  exit 2
fi

reference() {
  if [ -n "${NODE:-}" ]; then prlimit --cpu=120 "$NODE" "$1"; else prlimit --cpu=120 "$bide" --jitless "$1"; fi
}

run() {
  case $1 in
  default) prlimit --cpu=120 "$bide" "$2" ;;
  generators | state-machine) "$bide" lower --to="$1" "$2" -o "$2.$1.js" && reference "$2.$1.js" ;;
  *) prlimit --cpu=120 "$bide" "--$1" "$2" ;;
  esac
}

"$bide" --jitless "$here/generate.js" "$first" "$count" | awk -v work="$work" -v prelude="$here/prelude.js" '
  BEGIN { while ((getline line < prelude) > 0) start = start line "\n" }
  /^\/\/ seed / { close(file); file = work "/" $3 ".js"; printf "%s", start > file }
  { print > file }'

failures=0
for seed in $(seq "$first" $((first + count - 1))); do
  program=$work/$seed.js
  grep -qs ' events, checksum ' "$program.out" || reference "$program" >"$program.out"
  for mode in $modes; do
    if ! run "$mode" "$program" >"$program.$mode" 2>&1 || ! cmp -s "$program.out" "$program.$mode"; then
      echo "FAIL $mode: $program"
      failures=$((failures + 1))
    else
      rm -f "$program.$mode" "$program.$mode.js"
    fi
  done
done

echo "$count random programs ($modes): $failures failures"
[ "$failures" -eq 0 ] || exit 1
[ -n "${KEEP:-}" ] || rm -r "$work"
