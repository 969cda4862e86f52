#!/bin/bash
# WebAssembly under the command's limits and tools.
bide=$1/bide
tests=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work" || exit
status=0

# Usage: expect PATTERN CODE [ARGUMENT]... The pattern may span lines.
expect() {
  output=$("$bide" "${@:3}" -r "$tests/wasm/fixture.js" -e "$2" 2>&1)
  [[ $output =~ $1 ]] && return
  echo "FAIL $*: $(tail -n 20 <<<"$output")"
  status=1
}

for code in 'wasm.spin()' 'wasm.spinByTailCalls()' 'WebAssembly.promising(wasm.spin)()'; do
  expect 'the time limit was reached' "$code" --timeout=500
done
expect '^1 -1 0$' 'console.log(wasm.growMemory(100), wasm.growMemory(1000), wasm.growTable(10))' --max-memory=48
expect 'the memory limit was reached' 'wasm.growTable(9e6)' --max-memory=48
expect '^RangeError$' 'try { new WebAssembly.Memory({ initial: 1000 }) } catch (error) { console.log(error.name) }' --max-memory=48
expect '^released$' 'for (let i = 0; i < 100; i++) new WebAssembly.Memory({ initial: 200 }); console.log("released")' --max-memory=48

# Under an address space limit, bounds are checked explicitly.
for name in memory traps threads; do
  (ulimit -v 8000000 && "$tests/run-script.sh" "$bide" default "$tests/scripts/wasm/$name.js") || status=1
done

expect 'countDown' 'wasm.countDown(1)' --dump=ir --dump-filter=countDown
expect 'countDown' 'wasm.countDown(1)' --dump=code --dump-filter=countDown
expect 'countDown' 'wasm.countDown(1); const path = `/tmp/perf-${process.pid}.map`; console.log(fs.readFileSync(path, "utf8")); fs.rmSync(path)' --log=perf
expect '' 'wasm.countDown(3e8)' --cpu-prof-name=profile.json
grep -q '"functionName": *"countDown"' profile.json || { echo 'FAIL: the profile has no countDown' && status=1; }

location='readInput at wasm://wasm/[0-9a-f]+:0x[0-9a-f]+'
read_input='WebAssembly.promising(wasm.readInput)'
expect "$location.*waits for a promise made at .*main at .*waits for $location" \
  "(async function main() { await $read_input(new Promise(() => {})) })()" --report-pending
expect 'No async function is suspended' "$read_input(1)" --report-pending
expect 'readInput awaits at wasm:.*saving its WebAssembly stack.*microtask \[resume readInput\]' "$read_input(1)" explain
expect 'at async readInput \(wasm:.*at async main' \
  "(async function main() { await $read_input((async () => { await 0; throw new Error() })()) })()"
exit $status
