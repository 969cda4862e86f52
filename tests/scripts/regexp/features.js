const show = require("../builtins/show.js");

class Counting extends RegExp {
  calls = 0;
  exec(text) {
    this.calls++;
    return super.exec(text);
  }
}

show(
  () => [[.../(?:(?=(abc)))?a/.exec("abc")], [.../(?<!(\D){3})f|f/.exec("abcdef")], [.../(?<=(\d+)(\d+))$/.exec("1053")]],
  () => [.../(z)((a+)?(b+)?(c))*/.exec("zaacbbbcac")],
  () => [/(?<n>a)|(?<n>b)/d.exec("b").indices.groups.n, "ab".replace(/(?<x>a)\k<x>?/, "[$<x>$2$01]")],
  () => [/(?i:a)b/.test("Ab"), /(?i:a)b/.test("AB"), /\u212a/iu.test("k"), /\u212a/i.test("k"), /[^\W]/iu.test("ſ")],
  () => [/^[\p{L}--[a-z]]$/v.test("é"), /^[\q{abc|d}x]+$/v.test("abcxd"), /^\p{Script=Greek}$/u.test("π"), /^.$/u.test("😀")],
  () => ["a1b22".split(/(\d)/), "😀😀".split(/(?:)/u), "aXb".match(/x/gi), [..."abab".matchAll(/a/g)].map((match) => match.index)],
  () => [/(\w)(\w)/.test(" abc"), RegExp.$2, RegExp.leftContext, RegExp.lastMatch],
  () => ((pattern) => ["aaa".replace(pattern, "b"), pattern.calls])(new Counting("a", "g")),
  () => /^(?:a|bc?)*$/.test("ab".repeat(50000)),
  () => [String(new RegExp("/\n[/]")), RegExp.escape("a.b c")],
  () => new RegExp("(?<a>.)(?<a>.)"),
  () => new RegExp("[b-a]"),
);
