#!/bin/sh
# Usage: tests/fuzz/run.sh BUILD_FOLDER SECONDS [TARGET]...
# Runs libFuzzer on each target at once. The corpus, the log and any finding stay in BUILD_FOLDER/corpus.
set -eu
root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1") seconds=$2
shift 2

seed() {
  case $1 in
  script) find "$root/tests/scripts" -name '*.js' -size -8 -exec cp -t "$2" {} + 2>/dev/null || true ;;
  regexp) printf '%s\n%s\n%s' '(?<a>[\p{L}--[b-d]]+?)|(?<=x{1,3})(?i:\k<a>\b.)*$' gdv 'xxé abc' >"$2/seed" ;;
  json) printf '%s' '{"a":[1,-2.5e3,"\u00e9\n",true,null],"0":{}}' >"$2/seed" ;;
  url) printf '%s\n%s' '../a/%2e/b?x=1&y#z' 'https://user:pass@[::1]:8080/é/c' >"$2/seed" ;;
  wasm) for number in $(seq 60); do node "$root/tests/wasm/generator/run.js" --write "$number" "$2/$number.wasm"; done ;;
  esac
}

jobs=
for target in ${*:-script regexp json url wasm}; do
  corpus=$build/corpus/$target
  mkdir -p "$corpus"
  seed "$target" "$corpus"
  program=fuzz max_length=2048 detects_leaks=0
  [ "$target" != wasm ] || program=fuzz-wasm max_length=16384 detects_leaks=1
  FUZZ_TARGET=$target "$build/$program" -max_total_time="$seconds" -max_len=$max_length -timeout=120 \
    -detect_leaks=$detects_leaks -artifact_prefix="$corpus-" "$corpus" >"$corpus.log" 2>&1 &
  jobs="$jobs $!"
done
status=0
for job in $jobs; do wait "$job" || status=1; done
tail -qn 1 "$build"/corpus/*.log
exit $status
