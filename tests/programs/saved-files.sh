#!/bin/sh
# A program saved with a BOM, other line ends or an odd name runs as a clean one does, and one in another encoding says so.
set -eu
bide=$1/bide
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p "$work/a b#c%20中/node_modules/p"
cd "$work/a b#c%20中"
mark='\357\273\277'

printf "$mark"'{"main":"m.js"}\r\n' >node_modules/p/package.json
printf "$mark"'#!/x\r\nexports.a = `1\r\n2`' >node_modules/p/m.js
printf "$mark"'{"k":"é"}' >'d #%.json'
printf "$mark"'{"type":"module"}' >package.json
printf '#!/usr/bin/env bide\rimport p from "p";\rimport d from "./d %%23%%25.json" with { type: "json" };\r' >program
printf 'console.log(p, d, new Error().stack.split(":").at(-2))' >>program
for locale in C C.UTF-8; do
  [ "$(LC_ALL=$locale "$bide" program)" = "{ a: '1\\n2' } { k: 'é' } 4" ]
done

printf "$mark"'#!/x\r\nconsole.log(1)' >marked.js
[ "$("$bide" -I marked.js - <marked.js)" = "$(printf '1\n1')" ]

printf 'var caf\351 = 1' >latin1.cjs
printf '\377\376x\000=\0001\000' >marked.cjs
printf 'x\000=\0001\000' >unmarked.mjs
printf '\377\376{\000}\000' >data.json
for file in latin1.cjs marked.cjs unmarked.mjs data.json; do
  "$bide" "$file" 2>&1 | grep -q 'is not UTF-8'
done
"$bide" lower latin1.cjs 2>&1 | grep -q 'is not UTF-8'
