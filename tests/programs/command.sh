#!/bin/bash
# The command's forms, messages and exit codes.
bide=$1/bide
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
failed=0

# expect CODE PATTERN COMMAND...
expect() {
  local output status
  output=$("${@:3}" 2>&1)
  status=$?
  # shellcheck disable=SC2053
  [[ $status = "$1" && $output == $2 ]] && return
  echo "${*:3}: exit code $status: $output"
  failed=1
}

expect 0 '3' "$bide" -p '1 + 2'
expect 0 'a b' "$bide" -e 'console.log(...process.argv.slice(1))' a b
expect 0 'b.js' "$bide" -p 'path.basename("a/b.js")'
expect 0 'function' "$bide" -e 'import fs from "node:fs"; console.log(typeof await fs.stat)'
expect 0 'piped' "$bide" <<<'console.log("piped")'
expect 0 'bide [0-9]*' "$bide" --version
expect 0 'Usage: *Running:*--loop*Limits:*--timeout*Inspecting:*--trace*' "$bide" --help
expect 0 'Usage: *--gc-stress*' "$bide" --help-engine
expect 9 'bide: unknown option --nope (try --help)' "$bide" --nope
expect 9 "bide: invalid value for --loop: 'x' *" "$bide" --loop=x
expect 1 "*Cannot find module '*/missing.js'*" "$bide" missing.js
expect 1 'bide: cannot open missing.js: *' "$bide" --loop=browser missing.js
expect 4 '' "$bide" -e 'try { process.exit(4) } finally { console.log("never") }'
expect 1 'bide: the time limit was reached' "$bide" --timeout=50 -e 'for (;;) try { for (;;); } catch {}'
expect 1 'bide: the time limit was reached' "$bide" --timeout=50 -e 'setTimeout(() => {}, 60000)'
expect 1 'bide: the memory limit was reached' "$bide" --max-memory=32 -e 'for (let list = null; ; ) list = { list }'
expect 1 '*RangeError: Maximum call stack*' "$bide" -e '(function f() { f() })()'

expect 0 'after' "$bide" --unhandled-rejections=none -e 'Promise.reject(1); setTimeout(console.log, 1, "after")'
mkdir lib && echo 'module.exports = "found"' >lib/extra.js
expect 0 'found' env NODE_PATH=lib "$bide" -p 'require("extra")'

printf 'const a = 1;\nthrow new Error("boom");\n' >throws.js
expect 1 "$work/throws.js:2:*throw new Error(\"boom\");*^*Error: boom*at *throws.js:2:*" "$bide" throws.js
printf 'let a = 1 +;\n' >wrong.js
expect 1 "$work/wrong.js:1:12*let a = 1 +;*           ^*SyntaxError*" "$bide" wrong.js

printf '\xef\xbb\xbf#!/usr/bin/env bide\r\nconsole.log("saved on Windows");\r\n' >'odd name #1 é.mjs'
expect 0 'saved on Windows' "$bide" 'odd name #1 é.mjs'
echo 'var shared = "included"' >first.js
echo 'print(shared, this === globalThis, typeof $262.createRealm().global.Array)' >second.js
expect 0 'included true function' "$bide" --test262 -I first.js --script second.js
printf 'NAME="two words" # a comment\r\nexport OTHER=x\r\n' >vars.env
echo 'globalThis.order = ["required"]' >required.js
echo 'order.push(await "imported")' >imported.mjs
expect 0 'two words x required,imported' "$bide" --env-file=vars.env --import ./imported.mjs -r ./required.js \
  -p '`${process.env.NAME} ${process.env.OTHER} ${order}`'

expect 0 '*> undefined*> ... ... 3*> { a: 1 }*> 7*> Uncaught ReferenceError*> 2*' "$bide" -i <<'END'
let x = 2
[1, 2].reduce((a, b) => {
  return a + b;
})
{ a: 1 }
await new Promise((resolve) => setTimeout(resolve, 1, 7))
nope
x
END

expect 0 '*.break*.exit*' "$bide" -i <<<.help
expect 0 '1' "$bide" --enable-source-maps -p 1
expect 6 '*' "$bide" -e 'process._fatalException = undefined; throw 1'
echo 'async function f() {} console.log("lowered")' >modern.js
expect 0 '' "$bide" lower modern.js -o new/folder/old.js
expect 0 'lowered' "$bide" new/folder/old.js

# Types each argument at the REPL, on a terminal.
type_keys() {
  for keys in "$@"; do sleep 0.3 && printf '%b' "$keys"; done | HOME=$work NO_COLOR=1 script -qec "exec '$bide'" /dev/null
}
expect 0 '*length 2*dropped 0*' type_keys '"length " + "é日".length\r' '[1,\r' 'junk' '\x03' '"dropped " + 0\r' '.exit\r'

slow_reader() {
  "$bide" -e 'process.stdout.write("x".repeat(1e6)); process.exit()' | (sleep 0.2 && wc -c)
}
expect 0 1000000 slow_reader

shared_input() {
  (echo one && sleep 0.3 && echo two) | ("$bide" -e 'process.stdin.once("data", () => process.exit())' && cat)
}
expect 0 '*' shared_input
closed_streams() {
  "$bide" -e 'setTimeout(() => process.exit(fs.openSync(".") > 2 ? 5 : 1), 5)' <&- >&-
}
expect 5 '' closed_streams
from_deleted_folder() (
  echo 'console.log("ran")' >absolute.js && mkdir gone && cd gone && rmdir ../gone && "$bide" "$work/absolute.js"
)
expect 0 'ran' from_deleted_folder
exit $failed
