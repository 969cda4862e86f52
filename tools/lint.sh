#!/bin/sh
# Runs every check, and fails if any did.
set -u
cd "$(dirname "$0")/.." || exit
status=0
check() {
  echo "== $1"
  shift
  "$@" || status=1
}

c_format() {
  find src include tests examples -name '*.[ch]' | xargs -n 40 -P "$(nproc)" clang-format-22 --dry-run -Werror
}

c_warnings() {
  cmake --preset lint >/dev/null && cmake --build --preset lint -- --quiet
}

c_tidy() {
  # clang does not know these two options of gcc's.
  sed -i 's/ -fno-gcse -fno-crossjumping//' build-lint/compile_commands.json
  find src tests/c -name '*.c' | xargs -n 8 -P "$(nproc)" clang-tidy-22 -p build-lint --quiet 2>/dev/null
}

check clang-format c_format
check prettier node_modules/.bin/prettier --log-level warn --check src examples tools
check ESLint node_modules/.bin/eslint --max-warnings 0 .
check TypeScript node_modules/.bin/tsc --noEmit
check "warnings as errors" c_warnings
check layers node tools/check-layers.js build-lint
check clang-tidy c_tidy
exit $status
