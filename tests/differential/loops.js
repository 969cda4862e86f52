'use strict';
// Random hot loops over numbers, strings, arrays, objects, classes and closures, whose types change part of the way
// through. Only arithmetic that every engine must round alike is used.

const INTEGERS = ['0', '1', '2', '3', '-1', '7', '31', '255', '65536', '1073741823', '2147483647', '-2147483648'];
const ODDITIES = ['0.5', '-0', 'NaN', '1e21', '4294967296', 'Infinity', "'3'", "'x'", "''", 'null', 'undefined', 'true'];
const OPERATORS = ['+', '+', '-', '-', '*', '/', '%', '&', '|', '^', '<<', '>>', '>>>'];
const COMPARISONS = ['<', '<=', '>', '>=', '===', '!==', '==', '!='];
const VARIABLES = ['a', 'b', 'c', 'captured'];

class LoopWriter {
  constructor(random) {
    this.random = random;
    this.helpers = [];
    this.serial = 0;
  }

  atom() {
    const { random } = this;
    return random.choose([
      [12, () => random.pick(VARIABLES)],
      [5, () => 'i'],
      [6, () => `(${random.pick(INTEGERS)})`],
      [1, () => `(${random.pick(ODDITIES)})`],
    ]);
  }

  index(depth) {
    return this.random.pick(['i & 7', 'i % 5', '2', `${this.value(depth - 1)} & 15`, '(i & 7) - 1']);
  }

  place(depth) {
    const { random } = this;
    return random.choose([
      [8, () => random.pick(VARIABLES)],
      [3, () => `${random.pick(['record', 'shape', 'shapes[i % shapes.length]'])}.${random.pick(['x', 'y'])}`],
      [3, () => `${random.pick(['list', 'list', 'ints', 'floats'])}[${this.index(depth)}]`],
      [1, () => "record[i & 1 ? 'x' : 'z']"],
      [1, () => 'shape.secret'],
      [1, () => 'shared'],
    ]);
  }

  test(depth) {
    const { random } = this;
    const value = () => this.value(depth - 1);
    return random.choose([
      [5, () => `${value()} ${random.pick(COMPARISONS)} ${value()}`],
      [2, () => `i % ${random.between(2, 9)} === 0`],
      [1, () => `typeof ${value()} === '${random.pick(['number', 'string', 'undefined'])}'`],
      [1, () => `shapes[i % shapes.length] instanceof ${random.pick(['Shape', 'Square'])}`],
      [1, () => "'z' in record"],
      [1, () => `!${value()}`],
      [depth > 1 && 2, () => `(${this.test(depth - 1)}) ${random.pick(['&&', '||'])} (${this.test(depth - 1)})`],
    ]);
  }

  value(depth) {
    if (depth <= 0) return this.atom();
    const { random } = this;
    const value = () => this.value(depth - 1);
    return random.choose([
      [3, () => this.atom()],
      [12, () => `(${value()} ${random.pick(OPERATORS)} ${value()})`],
      [5, () => this.place(depth)],
      [2, () => `(${random.pick(['-', '+', '~'])} ${value()})`],
      [2, () => `(${this.test(depth)} ? ${value()} : ${value()})`],
      [1, () => `(${this.test(depth)})`],
      [1, () => `(${value()} ${random.pick(['&&', '||', '??'])} ${value()})`],
      [1, () => `(${this.place(depth)}${random.pick(['++', '--'])})`],
      [2, () => `Math.${random.pick(['abs', 'floor', 'ceil', 'round', 'trunc', 'sqrt', 'sign', 'fround', 'clz32'])}(${value()})`],
      [1, () => `Math.${random.pick(['min', 'max', 'imul'])}(${value()}, ${value()})`],
      [this.helpers.length && 4, () => `${random.pick(this.helpers)}(${value()}, ${value()}, i)`],
      [2, () => `${random.pick(['shape', 'shapes[i % shapes.length]'])}.area(${value()})`],
      [1, () => `new ${random.pick(['Shape', 'Square'])}(${value()}).area(${value()})`],
      [1, () => `({ x: ${value()}, y: ${value()} }).${random.pick(['x', 'y', 'z'])}`],
      [1, () => `[${value()}, ${value()}][i & 3]`],
      [1, () => `((x) => x ${random.pick(OPERATORS)} ${this.atom()})(${value()})`],
      [1, () => random.pick(['list.length', 'text.length', 'text.charCodeAt(i & 15)', 'text[i & 7]', 'bump()'])],
      [1, () => `\`\${${value()}}\`.length`],
      [1, () => `count(${random.pick(['...list.slice(0, 2)', value(), `${value()}, ${value()}`])})`],
      [1, () => `list.${random.pick(['findIndex', 'some', 'every'])}((x) => x > ${this.atom()})`],
      [1, () => `(list.map((x) => x - ${this.atom()})[i & 3])`],
      [1, () => `list.${random.pick(['at', 'indexOf', 'includes'])}(${value()})`],
      [1, () => `list.${random.pick(['reduce', 'findLast'])}(${random.pick(['(x, y) => x - y', 'Boolean', 'bump'])})`],
      [1, () => `table.${random.pick(['get', 'has', 'delete'])}(${value()})`],
      [1, () => `({ ...${random.pick(['record', 'shape'])}, y: ${value()} }).${random.pick(['x', 'y', 'z'])}`],
      [1, () => `${random.pick(['Number', 'String', 'Boolean', 'isNaN', 'Number.isFinite'])}(${value()})`],
      [2, () => this.textValue(depth)],
    ]);
  }

  textValue(depth) {
    const { random } = this;
    const value = () => this.value(depth - 1);
    const text = random.pick(['text', 'text', `\`${random.pick(['', 'ab'])}\${${this.atom()}}\``, `('a' + ${this.atom()})`]);
    const word = random.pick(["'a'", "'ab'", "'ab1'", "'abcde'", "'kl'", "'3'"]);
    return random.choose([
      [2, () => `${text}.${random.pick(['startsWith', 'endsWith', 'includes', 'indexOf'])}(${word})`],
      [2, () => `${text}.${random.pick(['slice', 'substring'])}(${this.index(depth)}, ${value()})`],
      [1, () => `${text}.${random.pick(['at', 'codePointAt'])}(${this.index(depth)})`],
      [2, () => `(${text} ${random.pick(COMPARISONS)} ${word})`],
      [1, () => `/[b1]\\w/.test(${text})`],
    ]);
  }

  block(depth, inLoop) {
    return `{\n${this.random.several(1, 3, () => this.statement(depth, inLoop)).join('\n').replace(/^/gm, '  ')}\n}`;
  }

  innerLoop(depth) {
    const name = `k${++this.serial}`;
    const head = this.random.pick([
      `for (let ${name} = 0; ${name} < (i & 3); ${name}++)`,
      `for (const ${name} of [a, b])`,
      `for (const ${name} of upTo(i & 3))`,
      `for (const ${name} in { p: a, q: b })`,
      `for (const ${name} of ${this.random.pick(['table', 'table.keys()', 'table.values()', 'new Set([a, b])'])})`,
      `for (const ${name} of [a, b].${this.random.pick(['keys', 'entries'])}())`,
      `for (const ${name} of new Steps(i & 3))`,
    ]);
    return `${head} {\n  mix(${name});\n${this.block(depth - 1, true).slice(2)}`;
  }

  statement(depth, inLoop) {
    const { random } = this;
    const deep = depth > 0;
    const value = () => this.value(random.between(1, 3));
    const block = () => this.block(depth - 1, inLoop);
    return random.choose([
      [9, () => `${this.place(2)} = small(${value()});`],
      [3, () => `${random.pick(VARIABLES)} = ${value()} | 0;`],
      [4, () => `${this.place(2)} ${random.pick(OPERATORS.slice(2))}= ${value()};`],
      [3, () => `mix(${value()});`],
      [1, () => `[a, b] = [b, small(${value()})];`],
      [1, () => `[a, b = 2] = new Steps(i & 3);`],
      [1, () => `if (table.size < 4 && fuel++ < 500) table.set(flat(${value()}), i);`],
      [1, () => `({ x: a, y: c = ${this.atom()} } = ${random.pick(['record', 'shape'])});`],
      [1, () => `if (list.push(small(${value()})) > 12) list.${random.pick(['pop', 'shift'])}();`],
      [deep && 4, () => `if (${this.test(2)}) ${block()}${random.chance(50) ? ` else ${block()}` : ''}`],
      [deep && 2, () => this.innerLoop(depth)],
      [deep && 1, () => `try {\n  if (${this.test(2)}) throw a;\n${block().slice(2)} catch (error) { mix(caught(error)); }`],
      [deep && 1, () => `try ${block()} finally ${block()}`],
      [deep && 1, () => `switch (${value()}) {\ncase 0: case 1: ${block()}\ncase 2: ${block()} break;\ncase 3: break;\ndefault: ${block()}\n}`],
      [inLoop && 1, () => `if (${this.test(2)}) continue;`],
    ]);
  }

  // What a compiler's guesses did not allow for.
  surprise() {
    const { random } = this;
    const odd = random.pick(ODDITIES);
    return random.pick([
      `${random.pick(VARIABLES)} = ${odd};`,
      `${random.pick(VARIABLES)} = ${odd};`,
      `${this.place(1)} = ${odd};`,
      'a = { valueOf() { return ++shared; } };',
      'record = { y: 2, w: 0, x: 1 };',
      'delete record.x;',
      "Object.defineProperty(record, 'y', { get: () => shared, set() { mix(1); }, configurable: true });",
      'shapes.push(new Square(2), { x: 1, area: (by) => by });',
      'shape = new Square(3);',
      'Shape.prototype.area = function (by) { return by - this.y; };',
      'list = [1.5, , 3];',
      'list.length = 2;',
      "Array.prototype[3] = 'inherited';",
      "text = 'wide \\u20ac' + i;",
      'Math.abs = (x) => x;',
      'bump = () => -1;',
      'table.clear();',
      `Steps.prototype.scale = ${odd};`,
      'Steps.prototype.scale = 1n;',
    ]);
  }

  helper() {
    const name = `helper${++this.serial}`;
    const body = this.random.chance(50) ? `  ${this.statement(1, false)}\n` : '';
    const text = `function ${name}(a, b, i) {\n  let c = 1;\n${body}  return small(${this.value(2)});\n}`;
    this.helpers.push(name);
    return text;
  }

  program() {
    const { random } = this;
    const helpers = random.several(0, 3, () => this.helper());
    const count = random.pick([300, 1500, 4000]);
    const surprises = random.several(0, 4, () => `    if (i === ${random.between(count >> 2, count)}) { ${this.surprise()} }`);
    const body = this.block(2, true).replace(/^/gm, '    ');
    const more = this.block(2, true).replace(/^/gm, '    ');
    return `class Shape {
  #secret = 1;
  y = 2;
  constructor(x) { this.x = flat(x); }
  get secret() { return this.#secret; }
  set secret(value) { this.#secret = value; }
  area(by) { return this.x * this.y - by; }
}
class Square extends Shape {
  constructor(x) { super(x); this.sides = 4; }
  area(by) { return super.area(by) / this.sides; }
}
function* upTo(limit) { for (let n = 0; n < limit; n++) yield n; }
class Steps {
  constructor(left) { this.left = left; }
  [Symbol.iterator]() { return this; }
  next() { return this.left-- > 0 ? { value: this.left * this.scale, done: false } : { done: true }; }
}
Steps.prototype.scale = 2;
function count(first) { return arguments.length + (first | 0); }
let shared = 0, captured = 1, text = 'abcdefghijkl';
let record = { x: 1, y: 2 }, shape = new Shape(5), list = [1, 2, 3, 4, 5, 6, 7, 8];
let bump = () => ++captured;
const table = new Map([[1, 2], ['x', 0.5]]);
const shapes = [new Shape(1)], ints = new Int32Array(8), floats = new Float64Array(8);
${helpers.join('\n')}
function run(from, to) {
  let a = ${random.pick(INTEGERS)}, b = ${random.pick(INTEGERS)}, c = ${random.pick([...INTEGERS, '0.25'])};
  for (let i = from; i < to; i++) {
${surprises.join('\n')}
${body}
${more}
    if (i % 97 === 0) note(i, [a, b, c, captured]);
  }
  return [a, b, c];
}
for (let from = 0, step = ${random.pick([count, 50, 3])}; from < ${count}; from += step) {
  try { mix(run(from, from + step)); } catch (error) { note(from, caught(error)); }
}
note(0, [record, shape, list, shared, Array.from(ints), Array.from(floats)]);`;
  }
}

module.exports = { LoopWriter };
