#!/bin/sh
# Each limit holds within 10 s of CPU time and 1 GB, and never ends in a signal.
set -u
bide=$1/bide
status=0

# Usage: expect EXIT_CODE TEXT [OPTION] CODE
expect() {
  code=$1 text=$2
  shift 2
  [ $# = 2 ] || set -- --max-memory=900 "$1"
  output=$(/usr/bin/time -f '\n%M' prlimit --cpu=10 --data=4294967296 --stack="${stack:-8388608}" "$bide" "$1" -e "$2" 2>&1)
  [ $? = "$code" ] && [ "$(echo "$output" | tail -n 1)" -lt "${resident_kb:-1048576}" ] &&
    case $output in *"$text"*) return ;; esac
  echo "FAIL $*: $(echo "$output" | tail -n 3)"
  status=1
}

stops() { expect 1 'the time limit was reached' --timeout=100 "$1"; }
outgrows() { resident_kb=131072 expect 1 'the memory limit was reached' --max-memory=48 "$1"; }
fits() { resident_kb=65536 expect 0 fits --max-memory=64 "(async () => { $1; console.log('fits') })()"; }
refused() { expect 0 RangeError "try { $1 } catch (error) { console.log(error.name) }"; }

stops 'for (;;) try { for (;;); } catch {} finally { continue }'
stops '(async () => { for (;;) try { await 0 } catch {} })()'
stops 'const f = (n) => (n ? f(n - 1) + f(n - 1) : 1); f(60)'
stops '/(a*)*b\1/.test("a".repeat(50))'
stops 'const a = Array.from({ length: 1e6 }, Math.random); for (;;) a.toSorted()'
stops 'const x = 3n ** 2000000n; for (;;) (x * x).toString()'
stops 'function* none() {} (function* () { for (;;) yield* none() })().next()'
stops 'Array(2 ** 32 - 1).join("")'
stops 'let a = []; for (let i = 0; i < 60; i++) a = [a, a]; a.join("")'
stops '/(a+)\1\1b/i.test("a".repeat(1e6))'
stops 'Buffer.alloc(2e7, "a").lastIndexOf("a".repeat(5e5) + "b")'
stops 'throw { get stack() { for (;;); }, [Symbol.for("nodejs.util.inspect.custom")]() { for (;;); } }'
stops 'process.on("SIGALRM", Object); for (;;);'
stops 'require("crypto").pbkdf2Sync("a", "b", 2e9, 32, "sha256")'

outgrows 'const a = []; for (;;) try { a.push({ a }) } catch {}'
outgrows 'const a = []; for (;;) a.push(new Uint8Array(1e6))'
outgrows 'for (;;) queueMicrotask(Object)'
outgrows 'const o = {}; for (let i = 0; ; i++) o["k" + i] = i'
outgrows 'for (let s = "x".repeat(99); ; s[5]) s += s'
outgrows 'const a = []; for (let i = 0; ; i++) a.push(new Function("return " + i))'
outgrows 'JSON.parse("[" + "{},".repeat(5e6) + "{}]")'
outgrows 'const m = new Map(); for (let i = 0; ; i++) m.set(i, i)'
outgrows 'for (const a = []; ; ) a.push(1n << 8000000n)'
outgrows 'Promise.allSettled(Array(1.5e6).fill(0))'
outgrows 'Array(3e6).fill(0).map(Array)'
outgrows 'Object.keys(new Uint8Array(4e6))'
outgrows 'new ArrayBuffer(0, { maxByteLength: 1e9 }).resize(1e9)'
outgrows 'const { port1, port2 } = new MessageChannel(); for (;;) port1.postMessage("x".repeat(1e4))'
outgrows 'fs.readFileSync("/dev/zero")'
outgrows 'fs.readFile("/dev/zero", Object)'
outgrows 'const bytes = Buffer.alloc(1e6); for (;;) fs.write(1e6, bytes, Object)'
outgrows 'zlib.gunzipSync(Buffer.concat(Array(200).fill(zlib.gzipSync(Buffer.alloc(1e7)))))'
outgrows 'for (const a = []; ; ) a.push(zlib.createGzip())'
outgrows 'for (const a = []; ; ) a.push(new Intl.DateTimeFormat())'

fits 'const never = new Promise(Object); for (let i = 0; i < 3e6; i++) await Promise.race([never, { i }])'
fits 'const never = new Promise(Object); for (let i = 0; i < 3e6; i++) await Promise.race(new Set([never, i]))'
fits 'for (let i = 0; i < 3e6; i++) clearTimeout(setTimeout(Object, 1e6 + i))'
fits 'for (let i = 0; i < 1e6; i++) { const controller = new AbortController();
  const timer = timers.promises.setTimeout(1e6, i, controller); controller.abort(); await timer.catch(Object) }'
fits 'function* two() { yield 1; yield 2 } for (let i = 0; i < 3e6; i++) two().next()'
fits 'for (let i = 0; i < 1e6; i++) new Function("return " + i)()'
fits 'for (let i = 0; i < 1e4; i++) new ArrayBuffer(8, { maxByteLength: 1e9 }).resize(1e6)'
fits 'const waiting = {}; for (let id = 0; id < 1e7; id++) (waiting[id] = id), delete waiting[id - 100]'

for stack in 8388608 262144; do
  refused 'eval("[".repeat(1e6) + "]".repeat(1e6))'
  refused 'JSON.parse("[".repeat(1e6) + "]".repeat(1e6))'
  refused 'let a = []; for (let i = 0; i < 1e6; i++) a = [a]; JSON.stringify(a)'
  refused 'let p = {}; for (let i = 0; i < 1e6; i++) p = new Proxy(p, { get: (t, k) => t[k] }); p.x'
  refused 'let f = Object; for (let i = 0; i < 1e6; i++) f = f.bind(); f()'
  refused 'function* g(n) { if (n) yield* g(n - 1) } g(1e6).next()'
  refused 'const o = { get x() { return this.x } }; o.x'
  expect 1 SyntaxError 'new RegExp("(".repeat(1e6) + ")".repeat(1e6))'
  expect 0 300001 'console.log(eval("var x = 1;" + "x + ".repeat(3e5) + "x"))'
done
refused 'for (let s = "x".repeat(99); ; ) s += s'
refused '1n << 16777216n'
refused 'Math.max.apply(null, Array(1e6))'
refused 'Array(2 ** 32 - 1).fill(0)'
refused 'Array.from({ length: 2 ** 32 - 1 })'
expect 1 'too large' 'new RegExp("\\p{L}".repeat(1e5), "v").test("a")'
expect 0 50000000 'console.log(Array(5e7).fill(0).length)'
expect 0 10000000 'let l = null, n = 0; for (let i = 0; i < 1e7; i++) l = { l }; for (; l; l = l.l) n++; console.log(n)'
expect 0 undefined 'let o = {}; for (let i = 0; i < 1e6; i++) o = Object.create(o); console.log(o.x)'

# These take minutes if their time is quadratic.
expect 0 true 'let Derived = Object; for (let i = 0; i < 2e5; i++) Derived = class extends Derived {}; console.log(true)'
expect 0 131072 'const keys = Array.from({ length: 2 ** 17 }, (_, index) =>
  [...index.toString(2).padStart(17, 0)].map((bit) => ["b\u0100", "a\u04fd"][bit]).join(""));
  console.log(Object.keys(JSON.parse(`{${keys.map((key) => `"${key}":0`)}}`)).length)'
expect 0 300000 --expose-gc 'const map = new WeakMap(); let first = {}, count = 0;
  for (let i = 0; i < 3e5; i++) { const key = {}; map.set(key, first); first = key }
  gc(); while ((first = map.get(first))) count++; console.log(count)'
expect 0 100000 --expose-gc 'const maps = []; let first = {}, count = 0;
  for (let i = 0; i < 1e5; i++) { const key = {}; maps.push(new WeakMap([[key, first]])); first = key }
  gc(); for (const map of maps.reverse()) count += Boolean((first = map.get(first))); console.log(count)'

# Libraries that would abort are not called where the system would refuse them.
starved() {
  prlimit --data=24000000 "$bide" -e "$2" 2>&1 | grep -q "$1" && return
  echo "FAIL $2"
  status=1
}
starved 'the memory limit was reached' 'const x = 3n ** 5000000n; (x * x).toString()'
starved EAGAIN 'fs.promises.stat("/")'
exit $status
