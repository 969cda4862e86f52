#!/bin/sh
# A quick sample of generated WebAssembly modules has the same checksums as on Node. After a change to the generator,
# record them again: node tests/wasm/generator/run.js 1 200 > tests/wasm/generator/expected.txt
generator=$(dirname "$0")/../wasm/generator
"$1/bide" "$generator/run.js" 1 200 | diff "$generator/expected.txt" -
