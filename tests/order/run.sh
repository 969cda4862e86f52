#!/bin/sh
# Usage: run.sh BIDE node|node10 NODE [COUNT]
# Compares the order of callbacks in random programs with that of a live Node 26 or Node 10. A program on which that Node
# disagrees with itself is not counted.
set -u
bide=$1 loop=$2 node=$3
[ "$loop" = node10 ] && version=10 || version=26
"$node" --version | grep -q "^v$version\." || { echo "$node is not Node $version" >&2 && exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
agrees_with_itself() {
  for _ in $(seq 20); do
    [ "$("$node" "$work/program.js" 2>/dev/null)" = "$expected" ] || return 1
  done
}

passed=0 failed=0
for seed in $(seq "${4:-100}"); do
  "$bide" "$(dirname "$0")/generate.js" "$seed" >"$work/program.js"
  expected=$("$node" "$work/program.js" 2>/dev/null)
  if [ "$("$bide" --loop="$loop" "$work/program.js")" = "$expected" ]; then
    passed=$((passed + 1))
  elif agrees_with_itself; then
    echo "FAIL seed $seed"
    failed=$((failed + 1))
  fi
done
echo "$passed passed, $failed failed"
[ $failed = 0 ]
