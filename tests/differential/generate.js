'use strict';
// Prints random programs, without prelude.js, each after a line `// seed N`. Usage: generate.js FIRST_SEED [COUNT]
// One seed in 25 gives a loop that tests liveness. Another that is a multiple of 3 gives hot loops, on objects if it is one of 9, and any other gives coroutines.
const { CoroutineWriter } = require('./coroutines.js');
const { LifetimeWriter } = require('./lifetimes.js');
const { LoopWriter } = require('./loops.js');
const { ObjectWriter } = require('./objects.js');
const { Random } = require('./random.js');

const [first, count = 1] = process.argv.slice(2).map(Number);
for (let seed = first; seed < first + count; seed++) {
  const Writer = seed % 25 === 1 ? LifetimeWriter : seed % 9 === 0 ? ObjectWriter : seed % 3 === 0 ? LoopWriter : CoroutineWriter;
  console.log(`// seed ${seed}\n${new Writer(new Random(seed)).program()}`);
}
