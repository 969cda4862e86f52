'use strict';
// Random hot loops over the layout of objects: integer and named keys that come and go, constructors that classes
// share, and rare changes of prototypes and attributes.

const KEYS = ['i % 5', 'i % 40', 'i % 300', 'i', '0', '1', '3', '70', '-1', '1.5', "'2'", "'a'", '2 ** 31', "'k' + (i % 30)"];
const NAMES = ['a', 'b', 'c', 'd', 'length'];
const VALUES = ['i', 'i + 0.5', "'s'", 'undefined', 'null', '[i]'];
const OBJECTS = ['table', 'table', 'other', 'fresh'];
const CONDITIONS = ['i % 2', 'i % 17 === 0', 'i === 500', 'i > 600'];
const NEW_TABLES = ['{}', 'Object.create(null)', '{ a: 1, b: 2, c: 3, d: 4 }', '[]', 'fresh'];
const PROTOTYPES = ['null', "{ 3: 'inherited', a: 'inherited' }", 'Object.prototype', 'Array.prototype'];
const DESCRIPTORS = ['{ value: 1 }', '{ get: () => 5, configurable: true }', '{ value: 2, enumerable: true }'];
const CLASS_COUNT = 8;
const TURNS = 800;

class ObjectWriter {
  constructor(random) {
    this.random = random;
  }

  rareStatement() {
    const { random } = this;
    const object = random.pick(OBJECTS);
    return random.pick([
      'Object.freeze(fresh);',
      'other = { ...table };',
      `Object.preventExtensions(${object});`,
      `for (const key in ${object}) mix(key);`,
      `mix(Object.values(${object}).length);`,
      `Reflect.setPrototypeOf(${object}, ${random.pick(PROTOTYPES)});`,
      `Reflect.defineProperty(${object}, ${random.pick(KEYS)}, ${random.pick(DESCRIPTORS)});`,
      `Reflect.defineProperty(Base.prototype, '${random.pick(NAMES)}', { get: () => 9, set: mix, configurable: true });`,
    ]);
  }

  // `object` is an expression.
  access(object) {
    const { random } = this;
    const key = random.pick(KEYS);
    const member = random.chance(60) ? `${object}[${key}]` : `${object}.${random.pick(NAMES)}`;
    return random.choose([
      [4, () => `${member} = ${random.pick(VALUES)};`],
      [3, () => `mix(${member});`],
      [1, () => `${member} ??= i;`],
      [2, () => `delete ${member};`],
      [1, () => `mix((${key}) in ${object});`],
      [1, () => `mix(Object.hasOwn(${object}, ${key}));`],
      [1, () => `if (${random.pick(CONDITIONS)}) ${this.access(object)}`],
    ]);
  }

  statement() {
    const { random } = this;
    return random.choose([
      [10, () => this.access(random.pick(OBJECTS))],
      [2, () => `if (${random.pick(['i % 97 === 5', `i === ${random.below(TURNS)}`])}) ${this.rareStatement()}`],
      [3, () => `fresh = new ${random.chance(30) ? `classes[i % ${CLASS_COUNT}]` : `Class${random.below(CLASS_COUNT)}`}(i);`],
      [1, () => `for (let j = 0; j < ${random.below(6)}; j++) fresh[j] = j;`],
      [1, () => `if (${random.pick(CONDITIONS)}) table = ${random.pick(NEW_TABLES)};`],
    ]);
  }

  constructorSteps(low, high) {
    const { random } = this;
    const step = () =>
      random.choose([
        [4, () => `this.${random.pick(NAMES)} = ${random.pick(VALUES)};`],
        [2, () => this.access('this')],
        [1, () => 'this.prepare(i);'],
      ]);
    return random.several(low, high, step).join(' ');
  }

  subclass(name) {
    const { random } = this;
    return `function ${name}(i) { ${this.constructorSteps(0, 1)} Base.call(this, i); ${this.constructorSteps(0, 2)} }
${name}.prototype = Object.create(Base.prototype);
${random.chance(50) ? `${name}.prototype.prepare = function (i) { this.${random.pick(NAMES)} = i; };` : ''}`;
  }

  program() {
    const names = Array.from({ length: CLASS_COUNT }, (_, index) => `Class${index}`);
    return `function Base(i) { ${this.constructorSteps(1, 4)} }
Base.prototype.prepare = function () {};
${names.map((name) => this.subclass(name)).join('\n')}
const classes = [${names.join(', ')}];
for (const Class of classes) new Class(0);
let table = {};
let other = {};
function turn(i) {
  let fresh = {};
  ${this.random.several(4, 13, () => this.statement()).join('\n  ')}
  mix(Object.keys(fresh).join());
}
for (let i = 0; i < ${TURNS}; i++) {
  try { turn(i); } catch (error) { mix(caught(error)); }
}
note(0, [Object.keys(table).join(), Object.keys(other).join()]);`;
  }
}

module.exports = { ObjectWriter };
