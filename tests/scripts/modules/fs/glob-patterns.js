// fs.glob and path.matchesGlob: the pattern syntax, symbolic links and the options.
const fs = require("node:fs");
const path = require("node:path");
const directory = fs.mkdtempSync(path.join(require("node:os").tmpdir(), "glob-"));
process.chdir(directory);
for (const file of ["a/b/c.js", "a/.h/d.js", "a/e.txt", ".top", "x.js", "ext/lib/y.js", "ext/z.js", "br{a}/q.js", "1.js", "2.js"]) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, "");
}
fs.symlinkSync("../ext", "a/link");
fs.symlinkSync("..", "a/b/up");
fs.symlinkSync("missing", "a/dangling");
function printMatches(pattern, options) {
  const getName = (entry) => (entry.name ? path.join(entry.parentPath, entry.name) : entry).replace(directory, "ROOT");
  try {
    console.log(getName(String(pattern)), options ?? "", fs.globSync(pattern, options).map(getName).sort().join(" "));
  } catch (error) {
    console.log(error.code);
  }
}
const patterns = "a/** a/**/ a/*/ a/*/* **/link/* */link/* a/link/** a/*/z.js ./a/* a/../*.js **/.. a/dangling . x.js/ **/.* " +
  "{a,ext}/*.{js,txt} {1..2}.js +(1|2).js !(1).js @(x|1).js [[:digit:]].js [^1].js br{a}/* a//b/* x.js/**";
for (const pattern of [...patterns.split(" "), `${directory}/a/*`, ["*.js", "x*"], 1]) printMatches(pattern);
printMatches("**", { cwd: "a", followSymlinks: true });
printMatches("a/**", { withFileTypes: true });
printMatches("**", { exclude: ["a", "ext/*"] });
printMatches("**/*.js", { exclude: (name) => name === "lib" });
printMatches("*", { cwd: "missing" });
printMatches("*", { exclude: 1 });
const names = ["a", "a/", "a/b", "a/b/c.js", ".a", "a/.b/c", "/a/b", "./a", "a.js", "[", "a]", "b-", "é"];
for (const pattern of ["*", "**", "a/**", "**/c.js", "/**", "*/", "./*", "a/**/b", "[", "[a]]", "[!a]?", "[b-a]", "?(a)", "*(a|.js)", "!(*.js)", "{,.}a", "?*"])
  console.log(pattern, names.filter((name) => path.matchesGlob(name, pattern)).join(" "));
fs.rmSync(directory, { recursive: true });
