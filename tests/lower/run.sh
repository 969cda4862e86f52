#!/bin/sh
# Tests `bide lower`. Usage: run.sh BIDE. With NODE=PATH the lowered cases run on that, and not on BIDE.
set -u
bide=$1 here=$(dirname "$0") failures=0
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

check() {
  name=$1
  shift
  "$@" && return
  echo "FAIL $name"
  failures=$((failures + 1))
}

prints() { "${NODE:-$bide}" "$1" 2>&1 | diff - "$2"; }
lacks() { ! "$bide" --dump=ast "$2" 2>&1 >/dev/null | sed '2,${/^syntax tree/,$d}' | grep -E "$1"; }

# `refuses TEXT PLACE MESSAGE`: exits with 1, points at the place, and leaves the output alone.
refuses() {
  printf '%s\n' "$1" >"$work/bad.js"
  echo before >"$work/kept.js"
  "$bide" lower "$work/bad.js" -o "$work/kept.js" 2>"$work/error"
  [ $? -eq 1 ] && grep -q "bad.js:$2\$" "$work/error" && grep -q '^ *^$' "$work/error" && grep -qF "$3" "$work/error" &&
    [ "$(cat "$work/kept.js")" = before ]
}

for options in --to=generators --to=state-machine '--to=generators --for-of' --for-of; do
  # shellcheck disable=SC2086
  check "lowering with $options" "$bide" lower $options "$here/cases" -o "$work/cases"
  case $options in
  --to=generators) left='AWAIT| async| await' ;;
  --to=generators*) left='AWAIT| async|FOR_OF' ;;
  --for-of) left='AWAIT|YIELD| async| generator |FOR_OF' ;;
  *) left='AWAIT|YIELD| async| await| generator \[' ;;
  esac
  for program in "$work"/cases/*js; do
    check "$options ${program##*/}" prints "$program" "${program%.*}.out"
    check "$options ${program##*/} is lowered whole" lacks "^ *(FUNCTION[A-Z_]*|FOR_OF)?($left)" "$program"
  done
done

printf '\357\273\277#!/bin/sh\r\n/* caf\351 */ const s = "\342\202\254";\r\n' >"$work/plain.js"
"$bide" lower <"$work/plain.js" >"$work/same.js"
check 'nothing to lower' cmp "$work/plain.js" "$work/same.js"
printf 'async function f() { await 0; console.log(s); } f();\r\n' | cat "$work/plain.js" - | tail -c +4 >"$work/odd.js"
"$bide" lower "$work/odd.js" -o "$work/odd.js"
printf '\342\202\254\n' >"$work/odd.out"
check 'odd bytes and line endings' prints "$work/odd.js" "$work/odd.out"
check 'a stray byte stays' env LC_ALL=C grep -q "$(printf 'caf\351')" "$work/odd.js"
check 'every line ends as the first does' [ "$(grep -ac "$(printf '\r')\$" "$work/odd.js")" -eq "$(wc -l <"$work/odd.js")" ]

check 'a syntax error' refuses 'async function f() { await; }' 1:27 "SyntaxError: Unexpected token ';'"
check 'top-level await' refuses 'export const x = await 1;' 1:18 'Cannot lower top-level await'
check 'direct eval' refuses 'async function f(a) { await a; eval("a"); }' 1:32 'Cannot lower a direct `eval`'

mkdir "$work/out"
cp "$here/thrower.js" "$work/a b.js"
"$bide" lower --source-map "$work/a b.js" -o "$work/out/lowered.js"
check 'a source map' "$bide" "$here/check-map.js" "$work/out/lowered.js" '../a%20b.js' 5:11 9:10

"$bide" lower --to=generators "$here/example.js" | sed '/^$/,$d' >"$work/generators.js"
"$bide" lower "$here/example.js" | sed '/^$/,$d' >"$work/state-machine.js"
awk '/^```js/ { inside = 1; next } /^```/ { inside = 0 } inside' "$here/../../docs/lower.md" >"$work/shown.js"
cat "$here/example.js" "$work/generators.js" "$work/state-machine.js" >"$work/real.js"
check 'the docs show real output' diff "$work/shown.js" "$work/real.js"

echo "bide lower: $failures failures"
[ "$failures" -eq 0 ]
