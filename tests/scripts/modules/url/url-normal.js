// A URL that is already in its normal form takes a shortcut. A leading space is ignored, and rules the shortcut out.
const href = (text, base) => URL.parse(text, base)?.href;

const texts = [];
for (let code = 0; code < 0x82; code++) {
  const c = String.fromCharCode(code);
  texts.push(`http://a${c}b/`, `http://a/b${c}c`, `http://a/${c}`, `ws://a?b${c}c`, `https://a#b${c}c`, `/${c}b`);
}
for (const host of [
  "1.2.3.4",
  "1.2.3.04",
  "1.2.3.256",
  "1.2.3",
  "a.1",
  "a.0x1",
  "a.",
  "A.b",
  "a:80",
  "a:080",
  "a:65536",
])
  texts.push(`http://${host}`, `https://${host}/`);
for (const path of ["/a/../b", "/a/%2E%2e/b", "/a/.", "//b", "/?", "/#", "/C|/a"]) texts.push(path, `http://a${path}`);

for (const base of [undefined, "https://u:p@h:1/x?y#z", "file:///c:/x", "other://h/x", "data:x"])
  console.log(texts.filter((text) => href(text, base) !== href(` ${text}`, base)));

const first = new URL("#a", "http://h/p");
first.pathname = "/changed";
console.log(new URL("?b", "http://h/p").href);
console.log([...new URLSearchParams("?a&&b=&=c&d=e=f&g=%41+%zz%C3%A9&h")].join("|"));
