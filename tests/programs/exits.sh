#!/bin/bash
# No output replaces an input, and no kind of exit loses queued writes or leaves a partial file.
bide=$1/bide
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
failed=0

# expect_equal NAME EXPECTED ACTUAL
expect_equal() {
  [ "$2" = "$3" ] && return
  echo "$1: expected '$2', not '$3'"
  failed=1
}

mkdir -p source/source
echo 'require("./data.json"); (async () => {})();' >main.js
echo '{}' >data.json
echo '1' | tee source/a.js >source/source/a.js
ln -s main.js symbolic-link
ln main.js hard-link
get_checksum() { cat main.js data.json source/a.js source/source/a.js | cksum; }
checksum=$(get_checksum)
while read -r arguments; do
  # shellcheck disable=SC2086
  "$bide" $arguments </dev/null >/dev/null 2>&1 && expect_equal "$arguments" failure success
  expect_equal "$arguments" "$checksum" "$(get_checksum)"
done <<'END'
explain --html main.js
explain --html main.js argument
explain main.js --html symbolic-link
explain --html hard-link main.js
--trace main.js
--trace data.json main.js
--trace data.json --env-file data.json -e 0
--cpu-prof-name symbolic-link
--cpu-prof-name same --trace same main.js
--tls-keylog hard-link main.js
lower main.js -o main.js
lower main.js -o .
lower --source-map main.js -o symbolic-link
lower hard-link -o main.js
lower source -o source
lower source -o .
END

# A signal leaves complete reports, and SIGKILL none.
mkdir reports
program='process.kill(process.pid, process.argv[1]); setInterval(() => {}, 1000)'
options=(--trace reports/trace.json --cpu-prof-name reports/profile.json)
{ "$bide" explain --html reports/page.html "${options[@]}" -e "$program" SIGKILL; } 2>/dev/null
expect_equal SIGKILL '' "$(ls -A reports)"
{ "$bide" explain --html reports/page.html "${options[@]}" -e "$program" SIGTERM; } 2>/dev/null
expect_equal 'the exit status after SIGTERM' 143 $?
expect_equal 'the page' '</html>' "$(tail -n 1 reports/page.html)"
expect_equal 'the trace and the profile' true \
  "$("$bide" -p 'require("./reports/trace.json").traceEvents.length > 0 && "nodes" in require("./reports/profile.json")')"

# The reader starts once the program has queued all of its output.
fill='for (let i = 0; i < 20000; i++) (i % 2 ? console.log : console.error)(`line ${i}`); fs.writeFileSync("queued", "");'
read_late() {
  until [ -e queued ]; do sleep 0.01; done
  rm queued
  grep -a '^line' | cksum
}
checksum=$(seq -f 'line %g' 0 19999 | cksum)
for ending in '' 'process.exit()' 'throw new Error()' 'Promise.reject(1)' 'process.kill(process.pid)' \
  'for (const list = []; ; ) list.push({})'; do
  expect_equal "output before '$ending'" "$checksum" "$("$bide" --max-memory=32 -e "$fill $ending" 2>&1 | read_late)"
done 2>/dev/null
checksum=$(seq -f 'line %g' 0 20000 | cksum)
for ending in 'fs.writeSync(1, "line 20000\n")' 'child_process.execSync("echo line 20000", { stdio: "inherit" })' \
  'process.stdout.write("line 20000\n", () => process.kill(process.pid, "SIGKILL"))'; do
  expect_equal "the order of '$ending'" "$checksum" "$("$bide" -e "$fill $ending" 2>&1 | read_late)"
done 2>/dev/null

"$bide" -e 'for (let i = 0; i < 100000; i++) console.log(i)' 2>errors | head -n 1 >/dev/null
expect_equal 'console.log after the reader has exited' '0 ' "${PIPESTATUS[0]} $(cat errors)"

append='for (let i = 0; i < 50; i++) fs.appendFile("log", "x", () => {});'
for program in "$append process.exit()" "$append throw 1" "$append process.kill(process.pid)" \
  "new worker_threads.Worker('$append process.exit()', { eval: true })"; do
  rm -f log
  "$bide" -e "$program"
  expect_equal "$program" 50 "$(wc -c <log)"
done 2>/dev/null

# script(1) runs the command on a new pseudoterminal.
for ending in 'process.kill(process.pid)' 'process.abort()' 'throw 1' \
  'process.once("SIGHUP", () => process.kill(process.pid, "SIGHUP")); process.kill(process.pid, "SIGHUP"); setInterval(() => {}, 1000)'; do
  BIDE=$bide PROGRAM="process.stdin.setRawMode(true); $ending" SHELL=/bin/sh \
    script -qec 'ulimit -c 0; stty -g >before; "$BIDE" -e "$PROGRAM"; stty -g >after' /dev/null </dev/null >/dev/null
  expect_equal "the terminal after '$ending'" "$(cat before)" "$(cat after)"
done
exit $failed
