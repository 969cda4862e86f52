#!/bin/bash
# Usage: tests/run-script.sh BIDE MODE FILE
# Runs NAME.js or NAME.mjs from its own directory, and compares its standard output with NAME.out. MODE is `default` or
# the name of an engine option. In the script's first three lines, `// exit: N` is the expected exit code,
# `// options: ...` adds options and `// modes: ...` limits the modes that CTest lists. A file named `options` adds
# options for its directory.
set -u
bide=$(realpath "$1") mode=$2 file=$(realpath "$3")
cd "$(dirname "$file")" || exit

read_directive() {
  head -n 3 "$file" | sed -n "s|^// $1: ||p"
}

options="$(cat options 2>/dev/null) $(read_directive options)"
[ "$mode" = default ] || options+=" --$mode"
expected=$(read_directive exit)
# shellcheck disable=SC2086
"$bide" $options "$(basename "$file")" </dev/null | diff "${file%.*}.out" -
status=("${PIPESTATUS[@]}")
[ "${status[0]}" = "${expected:-0}" ] || echo "exit code ${status[0]}, not ${expected:-0}"
[ "${status[0]}" = "${expected:-0}" ] && [ "${status[1]}" = 0 ]
