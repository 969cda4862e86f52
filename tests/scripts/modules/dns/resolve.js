// Every record type, errors, retries and cancelling, against a name server on loopback.
"use strict";

const dgram = require("dgram");
const dns = require("dns");
const { once } = require("events");
const { AsyncLocalStorage } = require("async_hooks");

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const short = (number) => [number >> 8, number & 255];
const long = (number) => [...short(number >>> 16), ...short(number & 0xffff)];
const text = (words) => join([words.length], words);
const name = (dotted) => join(...dotted.split(".").map(text), [0]);
const asked = [0xc0, 12];

const records = {
  1: [[192, 0, 2, 1], [192, 0, 2, 2]],
  2: [join(text("ns"), asked)],
  5: [name("alias.invalid")],
  6: [join(name("ns.invalid"), name("admin.invalid"), long(4e9), long(1), long(2), long(3), long(4))],
  12: [name("back.invalid")],
  15: [join(short(10), text("mail"), asked)],
  16: [join(text("one"), text("two")), text("three")],
  28: [join(Buffer.alloc(15), [0x42])],
  33: [join(short(1), short(2), short(443), name("service.invalid"))],
  35: [join(short(1), short(2), text("s"), text("SIP+D2U"), text(""), name("next.invalid"))],
  52: [[3, 1, 1, 0xab, 0xcd]],
  257: [join([0], text("issue"), "authority.invalid")],
};

let slowQuestions = 0;
const server = dgram.createSocket("udp4", (query, peer) => {
  const end = query.indexOf(0, 12) + 5;
  const label = query.toString("latin1", 13, 13 + query[12]).toLowerCase();
  const type = query.readUInt16BE(end - 4);
  if (label === "silent" || (label === "slow" && ++slowQuestions === 1)) return;
  const code = { failing: 2, absent: 3, refused: 5 }[label] ?? 0;
  const answers = code || label === "empty" ? [] : records[type];
  const body = answers.map((data) => join(asked, short(type), short(1), long(60), short(data.length), data));
  const head = join(query.subarray(0, 2), [0x81, 0x80 | code], short(1), short(body.length), long(0));
  server.send([head, query.subarray(12, end), ...body], peer.port, peer.address);
});

/** Puts members in order, and shows bytes. */
function tidy(key, value) {
  if (value instanceof ArrayBuffer) return Buffer.from(value).toString("hex");
  return value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
}

async function main() {
  await once(server.bind(0, "127.0.0.1"), "listening");
  const servers = [`127.0.0.1:${server.address().port}`];
  const resolver = new dns.promises.Resolver();
  resolver.setServers(servers);
  for (const type of ["A", "AAAA", "CAA", "CNAME", "MX", "NAPTR", "NS", "PTR", "SOA", "SRV", "TLSA", "TXT"])
    console.log(type, JSON.stringify(await resolver.resolve("host.invalid", type), tidy));
  console.log(await resolver.resolve4("lasting.invalid", { ttl: true }), await resolver.reverse("192.0.2.1"));
  for (const label of ["empty", "failing", "absent", "refused"])
    console.log(await resolver.resolveMx(`${label}.invalid`).catch((error) => `${error.code}: ${error.message}`));

  const pending = resolver.resolve4("silent.invalid").catch((error) => error.code);
  resolver.cancel();
  console.log(await pending);

  const hasty = new dns.promises.Resolver({ timeout: 200, tries: 6 });
  hasty.setServers(servers);
  console.log(await hasty.resolve6("slow.invalid"), slowQuestions > 1);

  dns.setServers(servers);
  console.log(dns.promises.getServers()[0] === servers[0]);
  const storage = new AsyncLocalStorage();
  storage.run("kept", dns.resolveNs, "other.invalid", (error, names) => {
    console.log(error, names, storage.getStore());
    server.close();
  });

  resolver.setServers(["[0:0::1]:53", "[::1]:5353", "127.0.0.1:53"]);
  console.log(resolver.getServers());
}

main();
