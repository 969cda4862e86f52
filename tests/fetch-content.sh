#!/bin/sh
# A separate CMake project fetches this repository's last commit, builds it and runs against it.
set -eu
root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git init -q --bare "$work/bide.git"
git -C "$work/bide.git" fetch -q --update-shallow "$root" HEAD:refs/heads/main
git -C "$work/bide.git" symbolic-ref HEAD refs/heads/main
cmake -S "$root/examples/cmake" -B "$work/build" -DBIDE_REPOSITORY="file://$work/bide.git" -DBIDE_TAG=main >/dev/null
cmake --build "$work/build" -j "$(nproc)" --target hello hello_static >/dev/null
grep -q -- " -O2 .*interpreter\.c" "$work/build/compile_commands.json"
"$work/build/hello" | diff "$root/examples/c/hello.out" -
"$work/build/hello_static" | diff "$root/examples/c/hello.out" -
echo "FetchContent works"
