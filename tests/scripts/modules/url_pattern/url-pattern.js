// URLPattern: how patterns are normalized, and what they match.
const names = ["protocol", "username", "password", "hostname", "port", "pathname", "search", "hash"];
const cases = [
  [["https://:sub.example.com/books/:id(\\d+)\\?q=*#top"], "https://shop.example.com/books/42?q=js#top"],
  [["http{s}?://{*.}?example.com:8080/*"], "http://a.b.example.com:8080/x/y"],
  [["/files/:path+.:ext", "https://example.com/base"], "https://example.com/files/a/b.txt"],
  [["other/:name?", "https://example.com/base/page?x"], "https://example.com/base/other"],
  [["https://user\\::pass@[\\:\\:1]:443/"], "https://user:secret@[::1]/"],
  [["data\\:text/:kind,*"], "data:text/plain,hello"],
  [["https://example.com#frag"], "https://example.com/#frag"],
  [["?a=:a", "https://example.com/p"], "https://example.com/p?a=1"],
  [[{ pathname: "/a{/:b}*/café/{:c}x/(.*)" }], { pathname: "/a/1/2/café/3x/4/5" }],
  [[{ pathname: "/Case/../Up" }, { ignoreCase: true }], "https://example.com/up"],
  [[{ hostname: "MÜNCHEN.de", search: "?x y", protocol: "ws:" }], { protocol: "ws", hostname: "münchen.de", search: "x y" }],
  [[{ pathname: "/:id" }], "https://example.com/a/b"],
  [[{ pathname: "/:id/:id" }]],
  [[{ pathname: "/(a" }]],
  [[{ pathname: "/{a" }]],
  [["/relative"]],
];
for (const [args, input] of cases) {
  try {
    const pattern = new URLPattern(...args);
    const match = pattern.exec(input);
    console.log(JSON.stringify(names.map((name) => pattern[name])), pattern.hasRegExpGroups, pattern.test(input));
    if (match) console.log(JSON.stringify(names.map((name) => Object.entries(match[name].groups).sort())));
  } catch (error) {
    console.log(error.name, error.code);
  }
}
