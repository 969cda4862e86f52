// An array keeps its elements as it goes between inline, shifted, large, sparse and frozen storage.
const queue = [];
let sum = 0;
for (let i = 0; i < 9000; i++) {
  queue.push({ i });
  if (i % 3 === 0) queue.unshift({ i: -i });
  if (i % 2 === 0) sum += queue.shift().i;
}
console.log(sum, queue.length, queue[0], queue.at(-1));

const backwards = [];
for (let i = 4999; i >= 0; i--) backwards[i] = i;
console.log(backwards.length, backwards.every((n, i) => n === i));

const sparse = [1];
sparse[2 ** 32 - 2] = "last";
sparse[2 ** 32 - 1] = "not an element";
console.log(sparse.length, Object.keys(sparse));
sparse.length = 1;
console.log(Object.keys(sparse));

const frozen = Object.freeze([1, , 3]);
frozen[0] = 9;
console.log(frozen[0], frozen[1], 1 in frozen, [...frozen], Object.isFrozen(frozen));
