'use strict';
// Random hot loops that hold the only reference to an object, use its out-of-line storage, and allocate. The collector
// must not free that storage, or what it holds, while the loop runs.

const TYPED_ARRAYS = ['Float64Array', 'Float32Array', 'Int32Array', 'Uint16Array', 'Uint8Array'];

class LifetimeWriter {
  constructor(random) {
    this.random = random;
  }

  // A large buffer is unmapped when it is freed, so a late access crashes.
  // `create` is an expression of `size`. `read` and `write` use `owner`, and `slot` is an index below 4.
  chooseOwner() {
    const { random } = this;
    const slot = random.pick(['0', '1', '2', '3', 'i & 3']);
    const name = random.pick(TYPED_ARRAYS);
    const element = `owner[${slot}]`;
    return random.choose([
      [5, () => ({ create: `new ${name}(size)`, read: element, write: `${element} = x` })],
      [1, () => ({ create: 'new DataView(new ArrayBuffer(size * 8))', read: `owner.getInt32(${slot}, true)`, write: `owner.setInt32(${slot}, i, true)` })],
      [2, () => ({ create: 'new Array(size).fill(null).fill({ x: size }, 0, 4)', read: `${element}.x`, write: `${element}.x = x` })],
      [1, () => ({ create: 'createWideObject(size)', read: 'owner.p20.x', write: 'owner.p21.x = x' })],
      [1, () => ({ create: "'ab\\u20ac'.repeat(size)", read: `owner.charCodeAt(${slot})`, write: 'total++' })],
      [1, () => ({ create: '((box) => () => box)({ x: size })', read: 'owner().x', write: 'owner().x = x' })],
    ]);
  }

  program() {
    const { random } = this;
    const { create, read, write } = this.chooseOwner();
    const allocation = random.pick(['{ x, next: list }', '[x, list]', '{ a: x, b: x, c: x, d: x, next: list }']);
    const uses = random.several(1, 3, () => random.pick([`${write};`, `total += ${read};`]));
    const iterations = random.pick([12000, 400000, 400000]);
    const head = random.pick([
      'for (let x = 0.5, i = 0; x < limit; x += 1.5, i = (i + 1) | 0)',
      'for (let x = 0.5, i = 0; x < limit; x += 1)',
      'for (let x = limit, i = 0; x > 0; x -= 1.25)',
    ]);
    return `const pool = [];
let list;
function createWideObject(size) {
  const object = {};
  for (let i = 0; i < 24; i++) object['p' + i] = { x: size + i };
  return object;
}
function addOwner(size) {
  pool.push(${create});
}
function run(limit) {
  let total = limit${random.several(0, 4, () => random.pick([' * 2', ' + 0.5', ' - limit'])).join('')};
  const owner = pool.pop();
  ${random.pick(['list = null;', 'list = { limit };', 'list = undefined;'])}
  ${head} {
    list = ${allocation};
    ${uses.join('\n    ')}
  }
  return total;
}
for (let i = 0; i < 1600; i++) {
  addOwner(4);
  list = null;
  mix(run(6.25));
}
for (let round = 0; round < 3; round++) {
  setImmediate(() => addOwner(${random.pick([1 << 12, 1 << 18, 1 << 18])}));
  setImmediate(() => note(round, run(${iterations}.25)));
}`;
  }
}

module.exports = { LifetimeWriter };
