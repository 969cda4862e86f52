#!/bin/bash
# A full disk, a closed pipe and running out of descriptors each give Node's error, and the program goes on.
set -u
bide=$1/bide
status=0

# Usage: expect TEXT CODE. The text comes on standard error, so that standard output can be the thing that fails.
expect() {
  local show='const show = (error) => console.error(error.code, error.syscall)'
  { output=$(prlimit --nofile=64 --cpu=10 "$bide" -e "$show; $2" 2>&1 >&4); } 4>&1
  [ "$output" = "$1" ] && return
  echo "FAIL $2: $output" >&2
  status=1
}

expect 'ENOSPC write' 'try { fs.writeFileSync("/dev/full", "x") } catch (error) { show(error) }'
expect 'ENOSPC write' 'fs.appendFile("/dev/full", "x", show)'
expect 'ENOSPC write' 'fs.promises.writeFile("/dev/full", "x").catch(show)'
expect 'ENOSPC write' 'fs.createWriteStream("/dev/full").on("error", show).end("x")'
expect 'ENOSPC write' 'process.stdout.on("error", show).write("x")' >/dev/full

exec 3> >(true)
wait $!
expect 'EPIPE write' 'process.stdout.on("error", show).write("x")' >&3
expect 'EPIPE write' 'try { fs.writeSync(1, "x") } catch (error) { show(error) }' >&3
expect 'EPIPE write' 'child_process.spawn("true").stdin.on("error", show).write(Buffer.alloc(1e7))'

expect 'EMFILE open' 'try { for (;;) fs.openSync("/dev/null") } catch { setTimeout(fs.readFile, 1, "/dev/null", show) }'
exhaust='net, child_process, fs.promises; const held = [];
  await timers.promises.setTimeout(1); await fs.promises.stat("/"); process.stderr;
  try { for (;;) held.push(fs.openSync("/dev/null")) } catch {}'
starved() { expect "$1" "(async () => { $exhaust; $2 })()"; }
starved 'EMFILE open' 'try { fs.readFileSync("/dev/null") } catch (error) { show(error) }'
starved 'EMFILE open' 'await fs.promises.readFile("/dev/null").catch(show)'
starved 'EMFILE scandir' 'fs.readdir("/", show)'
starved 'EMFILE listen' 'net.createServer().on("error", show).listen(0, "127.0.0.1")'
starved 'EMFILE spawn true' 'child_process.spawn("true").on("error", show)'
starved 'text' 'console.error(`${zlib.zstdDecompressSync(zlib.zstdCompressSync("text"))}`)'
starved '1.234,5' 'console.error(new Intl.NumberFormat("de-DE").format(1234.5))'
starved '-540' 'process.env.TZ = "Asia/Tokyo"; console.error(`${new Date(0).getTimezoneOffset()}`)'
starved '900150983cd24fb0d6963f7d28e17f72' 'console.error(require("crypto").hash("md5", "abc"))'
starved 'listening' 'held.forEach((descriptor) => fs.closeSync(descriptor));
  const server = net.createServer().listen(0, "127.0.0.1", () => server.close(() => console.error("listening")))'
exit $status
