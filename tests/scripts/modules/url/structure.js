// A URL's components stay consistent with each other, and a host name is converted whole.
const url = require("node:url");

const address = new URL("http://host.test/?a=%20&b=1&a=2#hash");
const { searchParams } = address;
console.log(address.search);
searchParams.set("a", "x y");
searchParams.append("c", "3");
address.pathname = "path";
console.log(address.href, address.search);
searchParams.append("lost", "");
address.search = "d=4";
console.log(`${address}`, `${searchParams}`);
searchParams.delete("d");
console.log(JSON.stringify(address));

console.log(new URL(`http://first.test${"\xad".repeat(3000)}.second.test/`).host);
for (const host of ["\u1e9e.test", "a\u3164b.test", "\u10a0.test", "XN--a.test"]) console.log(new URL(`http://${host}`).host);
console.log(url.format(new URL("http://xn--ls8h.la@xn--ls8h.la/"), { unicode: true }));
console.log(url.pathToFileURL("\\\\a#b\\c\\d", { windows: true }).href, new URL("blob: http://a/").origin);
