#!/bin/sh
# Generated modules that an optimization would change, with Node's checksums: 491 and 3022 load a global after storing it
# on the way out of a loop, and 3436 tests the low byte of a load whose last byte is out of bounds.
for expected in "491 68f50f50" "3022 91f536a1" "3436 9a17434a"; do
  actual=$("$1/bide" "$(dirname "$0")/../wasm/generator/run.js" "${expected% *}" 1)
  [ "$actual" = "$expected" ] || { echo "expected $expected, got $actual"; exit 1; }
done
