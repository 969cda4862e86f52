// An AssertionError truncates long values in its message unless `diff` is "full".
// modes: default
const { AssertionError } = require("assert");

const createList = (length) => Array.from({ length }, (_, index) => index);
const comparisons = [
  ["deepEqual", "a".repeat(2000), "b".repeat(2000)],
  ["notDeepEqual", "a".repeat(2000), "a".repeat(2000)],
  ["==", "a".repeat(2000), "b"],
  ["notStrictEqual", createList(60), 1],
  ["notDeepStrictEqual", createList(48), 1],
  ["notDeepStrictEqual", createList(49), 1],
  ["deepStrictEqual", createList(48), createList(48)],
  ["deepStrictEqual", createList(49), createList(49)],
];
for (const diff of [undefined, "full"]) {
  for (const [operator, actual, expected] of comparisons) {
    const error = new AssertionError({ operator, actual, expected, diff });
    console.log(error.diff, operator, error.message.length, JSON.stringify(error.message.slice(-16)));
  }
}
