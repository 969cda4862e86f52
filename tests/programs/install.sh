#!/bin/sh
# The installed library builds and runs each C example, by pkg-config and by CMake, and exports only bide_* symbols.
set -eu
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work" >/dev/null
PKG_CONFIG_PATH=$(dirname "$(find "$work" -name bide.pc)")
export PKG_CONFIG_PATH

for example in "$root"/examples/c/*.c; do
  # shellcheck disable=SC2046
  cc -std=gnu11 -Wall -Werror "$example" $(pkg-config --cflags --libs bide) -pthread -o "$work/example"
  "$work/example" | diff "${example%.c}.out" -
done

# shellcheck disable=SC2046
{
  cc -static "$root/examples/c/hello.c" $(pkg-config --static --cflags --libs bide) -o "$work/static" 2>/dev/null
  "$work/static" | diff "$root/examples/c/hello.out" -
  cc -fsanitize=address "$root/tests/install/sanitized_host.c" $(pkg-config --cflags --libs bide) -o "$work/sanitized"
  "$work/sanitized" >/dev/null
  cc -fsyntax-only "$root/tests/install/local_before_begin.c" $(pkg-config --cflags bide) 2>&1 | grep -q 'error.*jump-misses-init'
}

echo '#include <bide/tools.h>' | c++ -x c++ -Wall -Werror -I"$work/include" -fsyntax-only -
echo '#include <bide/tools.h>' | cc -x c -std=c11 -pedantic -Wall -Werror -I"$work/include" -fsyntax-only -

library=$PKG_CONFIG_PATH/../libbide
if { nm -D --defined-only "$library.so" && nm -g --defined-only "$library.a"; } | awk 'NF == 3 && $3 !~ /^bide_/' | grep .; then
  echo "These symbols should not be exported"
  exit 1
fi

cmake -S "$root/examples/cmake" -B "$work/consumer" -DCMAKE_PREFIX_PATH="$work" >/dev/null
cmake --build "$work/consumer" >/dev/null
"$work/consumer/hello" | diff "$root/examples/c/hello.out" -
"$work/consumer/hello_static" | diff "$root/examples/c/hello.out" -
