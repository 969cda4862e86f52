#!/bin/sh
# Usage: run.sh BUILD_FOLDER
# Times the C interface, beside QuickJS's if the `qjs` on PATH was installed with its library.
set -eu
here=$(dirname "$0")
cc -O2 -I"$here/../../include" "$here/calls.c" "$1/libbide.a" -luv -lgmp -lz -lm -pthread -o "$1/bench-calls"
"$1/bench-calls"
qjs=$(command -v qjs) || exit 0
prefix=$(dirname "$(realpath "$qjs")")/..
[ -f "$prefix/lib/quickjs/libquickjs.a" ] || exit 0
cc -O2 -I"$prefix/include/quickjs" "$here/quickjs.c" "$prefix/lib/quickjs/libquickjs.a" -lm -pthread -o "$1/bench-quickjs"
"$1/bench-quickjs"
