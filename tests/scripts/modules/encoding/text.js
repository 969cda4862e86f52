// URLs, encodings and paths.
const path = require("node:path");
const { StringDecoder } = require("node:string_decoder");

const base = "https://u:p@Example.COM:443/a/b/../c d?q=é#h";
for (const input of ["", "../x", "//0x7f.1", "?y='", "file:///C|/..", "a://h/.//p", "http://[::ffff:1.2.3.4]", "ws://bücher.test"]) {
  console.log(new URL(input, base).href);
}
console.log(["http://a b", "http://a:99999", "x"].map((input) => URL.canParse(input)));
const url = new URL(base);
url.searchParams.append("a b", "&+");
console.log(url.search, require("node:querystring").parse(url.search.slice(1)));
for (const encoding of ["utf8", "utf16le", "latin1", "hex", "base64", "base64url"]) {
  const bytes = Buffer.from("aé日😀?");
  const decoder = new StringDecoder(encoding);
  const pieces = [...bytes].map((byte) => decoder.write(Uint8Array.of(byte))).join("") + decoder.end();
  console.log(encoding, pieces === bytes.toString(encoding), Buffer.from(pieces, encoding).toString("hex"));
}
console.log(new TextDecoder().decode(Buffer.from("efbbbf61ff", "hex")), new TextDecoder("sjis").decode(Buffer.from("93fa", "hex")));
console.log(path.join("/a", "../../b/"), path.relative("/a/b", "/a/c"), path.parse("/a/b.tar.gz"), path.win32.resolve("C:\\a", "..\\b"));
