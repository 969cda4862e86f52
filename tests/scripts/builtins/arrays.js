// Each fast path beside the case that must leave it.
const show = require("./show.js");

const shrinking = (list, result) => ({ valueOf: () => ((list.length = 1), result) });
const withInherited = (run) => {
  Array.prototype[1] = "inherited";
  try {
    return run();
  } finally {
    delete Array.prototype[1];
  }
};
const holey = () => Object.assign([0], { 2: 2 });
class Stack extends Array {}

show(
  () => [1, 2, 3, 4, 5].toSpliced(1, 2, "a"),
  () => [0, 1, 4, 5].map((at) => ((list) => (list.splice(at, 1, "x", "y"), list))([0, 1, 2, 3, 4, 5])),
  () => [0, 1, 4].map((at) => ((list) => [list.splice(at, 2), list])([0, 1, 2, 3, 4, 5])),
  () => ((list) => list.slice(0, shrinking(list, 3)))([1, 2, 3]),
  () => ((list) => list.fill(7, 0, shrinking(list, 3)))([1, 2, 3]),
  () => ((list) => list.indexOf(3, shrinking(list, 0)))([1, 2, 3]),
  () => [[NaN].indexOf(NaN), [NaN].includes(NaN), [-0].indexOf(0), [0.5 + 0.5].indexOf(1), [1n].indexOf(1n)],
  () => [holey().includes(undefined), holey().indexOf(undefined), holey().concat(holey()), holey().reverse()],
  () => Stack.of(1, 2).concat([3]).filter(Boolean).slice(1),
  () => [3, undefined, 20, , 100, "é", "ü", "ÿā", "ÿĀ", "abcde", "abcdd"].sort(),
  () => Array.from({ length: 300 }, (_, i) => [(i * 7) % 5, i]).sort((a, b) => a[0] - b[0]).every((item, i, all) => !i || item[0] > all[i - 1][0] || item[1] > all[i - 1][1]),
  () => ((list) => (list.push(list), list.join()))([1, [2, null]]),
  () => [[1, [2, [3]]].flat(Infinity), [1, 2].flatMap((x) => [x, [x]]), [1, 2, 3].copyWithin(1, 0)],
  () => Object.freeze([1]).push(2),
  () => [].reduce((a, b) => a + b),
  () => [1].map("x"),
  () => withInherited(() => [holey().join(), holey().slice(1, 2)[0], holey().indexOf("inherited"), holey().sort().length]),
);
