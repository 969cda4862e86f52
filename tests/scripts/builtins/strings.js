const show = require("./show.js");

const long = `${"ab".repeat(3000)}c`;

show(
  () => [long.indexOf("ababc"), `π${long}`.indexOf("ababc"), long.indexOf("abπ"), "\u6161\u6100a".indexOf("a")],
  () => ["abcabc".lastIndexOf("bc"), "abc".lastIndexOf("", 1), "abc".endsWith("b", 2), "abc".includes("", 9)],
  () => ["a,b,,c".split(","), "abc".split("", 2), "".split(""), "".split(","), "abc".split()],
  () => ["aXbX".replaceAll("X", "[$`|$'|$&|$$|$1]"), "ab".replaceAll("", "-"), "ab".replace("b", (...args) => args)],
  () => ["straße ÿ µ".toUpperCase(), "ÀÉ×Þ İ ΟΔΟΣ".toLowerCase(), "àé÷þ".toUpperCase()],
  () => ["é".normalize("NFD").length, "e\u0301".normalize(), "ﬁ".normalize("NFKC")],
  () => ["x".padStart(6, "ab"), "x".padEnd(3, "π"), "ab".repeat(3), "\ufeff a\u2028".trim()],
  () => ["a\ud800".isWellFormed(), "a\ud800😀".toWellFormed(), [..."a😀"], "😀".codePointAt(0)],
  () => [encodeURIComponent("a b/é😀"), decodeURI("%2F%C3%A9"), escape("é π"), unescape("%u03C0%E9%")],
  () => decodeURIComponent("%C0%80"),
  () => "a".repeat(2 ** 30),
  () => "a".startsWith(/a/),
);
