#!/bin/bash
# explain, --report-pending, --trace, --cpu-prof, --virtual-time, --shuffle, the logs and source-mapped stacks.
bide=$1/bide
tests=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$tests/inspect" || exit
status=0

check() {
  "${@:2}" && return
  echo "failed: $1"
  status=1
}

# `shows EXPECTED_FILE ARGUMENTS...`
shows() { { "$bide" "${@:2}" 2>&1; echo "exit $?"; } | diff "$1" -; }
mentions() { "$bide" "${@:2}" 2>&1 | grep -qE "$1"; }

for program in "$tests"/scripts/order/*/*js; do
  [ -f "${program%.*}.out" ] || continue
  folder=${program%/*}
  run() { (cd "$folder" && "$bide" "$@" --loop="${folder##*/}" "$program" 2>/dev/null </dev/null); }
  check "the account of $program" diff "${program%.*}.out" <(run explain | sed -n 's/^   > //p')
  check "the page of $program" diff "${program%.*}.out" <(run explain --html "$work/page.html")
  check "the trace of $program" diff "${program%.*}.out" <(run --trace="$work/trace.json")
done
check 'an account' shows order.txt explain order.js
check 'a comparison' shows parting.txt explain parting.js --compare=node,node10
check 'the limit of an account' mentions 'stops here' explain -e '(async () => { for (let i = 0; i < 6000; i++) await i; })()'

check 'a forgotten resolve' shows forgotten.txt --report-pending --expose-gc forgotten.js
check 'two deadlocks' shows deadlock.txt --report-pending --expose-gc deadlock.js
check 'the same, collecting constantly' shows deadlock.txt --report-pending --expose-gc --gc-stress --jit-eager deadlock.js
check 'a report on a signal' shows held-open.txt --report-pending held-open.js

"$bide" --trace="$work/trace.json" workload.js >/dev/null
check 'a trace' "$bide" check-formats.js trace "$work/trace.json"
for tier in --jitless --; do
  "$bide" --cpu-prof-name="$work/profile.json" "$tier" workload.js >/dev/null
  check "a profile with $tier" "$bide" check-formats.js profile "$work/profile.json"
done
check 'a file that cannot be written' mentions 'Cannot write' --trace="$work/missing/trace.json" order.js

check 'virtual time' shows retries.txt --timeout=20000 --virtual-time retries.js
orders() { for seed in $(seq 16); do "$bide" "$@" --shuffle="$seed" race.js; done; }
orders >"$work/orders"
check 'a seed repeats its order' diff "$work/orders" <(orders)
check 'shuffling finds both races' grep -q '^[bc]' "$work/orders"
check 'in both directions' [ "$(cut -d ' ' -f 4- "$work/orders" | sort -u | wc -l)" -eq 2 ]

check 'a deoptimization' mentions '^\[deopt\] total \(.*deoptimizes.js:3:' --log=deopt deoptimizes.js
check 'dictionary mode' mentions 'deoptimizes.js:11:.*dictionary mode: a property was deleted' --log=ic deoptimizes.js
check 'saved registers' mentions 'AWAIT .*state 1 saving \(r1:retries r[0-9]+:path\)' --dump=bytecode --dump-filter=load order.js
check 'a filtered tree' mentions '^scopes of load$' --dump=ast,scopes --dump-filter=load order.js

"$bide" lower --source-map "$tests/lower/thrower.js" -o "$work/mapped.js"
"$bide" lower --source-map "$tests/lower/thrower.js" >"$work/inline.js"
check 'a stack through a map' mentions "$tests/lower/thrower.js:5:11" "$work/mapped.js"
check 'a stack through an inline map' mentions 'thrower.js:5:11' "$work/inline.js"
echo '{"version":' >"$work/mapped.js.map"
check 'a stack with a broken map' mentions 'at .*mapped.js:[0-9]+' "$work/mapped.js"
exit $status
