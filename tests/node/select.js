// Usage: bide select.js FOLDER PREFIX
// Lists the tests in Node's test/parallel that start with PREFIX and that are in scope. A test is left out if it needs
// Node's flags, its internals or one of the modules named below, or if it could reach or look up anything but loopback.
// That rules out `dgram`, whose tests send to ports that they do not own.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const [folder, prefix] = process.argv.slice(2);
const outOfScope =
  /\/\/ (Flags|Env):|internalBinding|process\.binding|createHook|['"](node:)?(internal\/.*|_(http|stream|tls)_\w+|cluster|domain|inspector|v8|dgram|http2|repl|trace_events)['"]|node:test/;
const usesNetwork = /['"](node:)?(net|https?|tls|dns(\/promises)?)['"]|\bfetch\(/;
const needsNoSockets = /^(timers|next-tick|microtask|promise|event-emitter|async-local|stream|path)/;

// Any of these may name another machine. This errs on the side of leaving a test out.
const local = String.raw`(?:localhost|127\.0\.0\.1|\[?::1\]?)`;
const mayLeaveLoopback = [
  /common\/internet|\bdns\b|lookup|\bproxy|\bos\b|\blocalAddress\b|\bfamily\b/i,
  /(?<![\d.])(?!127\.0\.0\.1\b)\d+\.\d+\.\d+\.\d+/,
  /[\da-f]{2,4}:[\da-f:]*:[\da-f]/i,
  /\w\.(com|org|net|io|invalid|test|local|example|dev|bar|gov|edu)\b(?!\()/,
  new RegExp(String.raw`:\/\/(?!${local}[:/'"\x60]|\$\{common\.localhostIPv4\})`),
  new RegExp(String.raw`\bhost(name)?['"]?\s*[:=](?!\s*(['"]${local}['"]|common\.localhostIPv4))`),
  /[{,]\s*host(name)?\s*[,}]/,
  new RegExp(String.raw`\b(connect|createConnection|listen)\([^(),]*(\([^()]*\))?[^(),{]*,\s*(?!\s|['"]${local}['"]|common\.|function|\(|async|mustCall)`),
];

// No pattern can tell which name server a test would ask, so these were read. Each asks only a mock that it starts
// itself, or asks nothing. The others would use the machine's resolver, or rely on a check to keep them from it.
const safeDnsTests = new Set(
  `cancel-reverse-lookup channel-cancel channel-cancel-promise channel-timeout get-server multi-channel promises-exists
   resolveany resolveany-bad-ancount resolvens-typeerror resolver-max-timeout resolvesrv resolvesrv-econnrefused
   setlocaladdress setservers-type-check`
    .split(/\s+/)
    .map((name) => `test-dns-${name}.js`),
);

for (const name of fs.readdirSync(folder)) {
  if (!name.startsWith(`test-${prefix}`) || !/\.m?js$/.test(name)) continue;
  if (name.startsWith("test-dns")) {
    if (safeDnsTests.has(name)) console.log(name);
    continue;
  }
  const text = fs.readFileSync(path.join(folder, name), "utf8");
  const code = text.replace(/^\s*(\/\/|\/?\*).*$/gm, "");
  if (outOfScope.test(text)) continue;
  if (usesNetwork.test(code) && (needsNoSockets.test(prefix) || mayLeaveLoopback.some((pattern) => pattern.test(code)))) continue;
  console.log(name);
}
