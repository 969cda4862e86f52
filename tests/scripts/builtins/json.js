const show = require("./show.js");

const circle = { a: { b: [{ c: {} }] } };
circle.a.b[0].c.d = circle;

show(
  () => JSON.parse('[{"a":1,"b":2},{"a":1,"c":2},{"a":1},{"a":1,"b":2,"a":3},{"a":{"a":0},"1":0},{"__proto__":1}]'),
  () => JSON.parse(' [-0, 1e2, 123456789012, 0.1, "\\u00e9\\n\\ud83d", "π😀", true, null] '),
  () => JSON.parse('{"big":12345678901234567890}', (key, value, { source }) => source ?? value),
  () => JSON.stringify({ a: [undefined, () => {}], b: new Date(0), c: Object(1), d: NaN, e: Symbol(), f: '"\x01\ud800😀' }),
  () => JSON.stringify({ b: [1, {}], a: [] }, ["a", "b", "a"], "-"),
  () => JSON.stringify({ a: { toJSON: (key) => key }, b: JSON.rawJSON("1e1000") }),
  () => ((value) => JSON.stringify(Object.assign(value, { a: { toJSON: () => delete value.b }, b: 2 })))({}),
  () => JSON.parse('{"a":1,}'),
  () => JSON.parse("[1\n 2]"),
  () => JSON.parse("<html><body>a long error page</body>"),
  () => JSON.parse(""),
  () => JSON.stringify(circle),
);
