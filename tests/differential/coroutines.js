'use strict';
// Random async functions, generators and async generators that call each other. They always end: a function calls only
// earlier ones, loops are counted, and calls use up fuel.

const KINDS = [
  { name: 'async', head: 'async function', awaits: true, yields: false },
  { name: 'generator', head: 'function*', awaits: false, yields: true },
  { name: 'stream', head: 'async function*', awaits: true, yields: true },
];

class CoroutineWriter {
  constructor(random) {
    this.random = random;
    this.functions = [];
    this.serial = 0;
    // V8 makes promises of its own for `await using`, which a patch would see.
    this.patches = random.chance(35);
    this.enter(KINDS[0]);
  }

  enter(kind) {
    this.kind = kind;
    this.readable = ['a', 'b'];
    this.labels = [];
  }

  id() {
    return ++this.serial;
  }

  callable(...kinds) {
    return this.functions.filter((entry) => kinds.includes(entry.kind.name));
  }

  call(depth, ...kinds) {
    return `${this.random.pick(this.callable(...kinds)).name}(${this.value(depth - 1)}, ${this.atom()})`;
  }

  atom() {
    const { random } = this;
    return random.chance(60)
      ? random.pick(this.readable)
      : random.pick(['0', '1', '2', '7', '1.5', "'s'", 'null', 'undefined', 'true', 'round']);
  }

  promise(depth) {
    const { random } = this;
    const value = () => this.value(depth - 1);
    const inner = () => this.promise(depth - 1);
    const deep = depth > 0;
    return random.choose([
      [4, () => `Promise.resolve(${value()})`],
      [4, () => `later(${random.below(4)}, ${value()})`],
      [1, () => `Promise.reject(${this.atom()})`],
      [1, () => `new Promise((resolve) => resolve(later(${random.below(2)}, ${this.atom()})))`],
      [1, () => `Subpromise.resolve(${value()})`],
      [1, () => `ownThen(${this.id()}, ${value()})`],
      [this.callable('async').length && 8, () => this.call(depth, 'async')],
      [deep && 2, () => `${inner()}.then((x) => note(${this.id()}, x))`],
      [deep && 1, () => `${inner()}.then(() => later(1, ${this.atom()}))`],
      [deep && 2, () => `${inner()}.catch((error) => note(${this.id()}, caught(error)))`],
      [deep && 1, () => `${inner()}.finally(() => later(${random.below(2)}, note(${this.id()}, 0)))`],
      [deep && 3, () => this.combinator(depth)],
      [deep && 2, () => this.arrow(depth)],
    ]);
  }

  combinator(depth) {
    const items = this.random.several(1, 3, () => this.awaitable(depth - 1));
    return `Promise.${this.random.pick(['all', 'allSettled', 'race', 'any'])}([${items.join(', ')}])`;
  }

  arrow(depth) {
    const { kind, labels } = this;
    this.kind = KINDS[0];
    this.labels = [];
    const body = this.random.chance(50) ? `(${this.value(depth - 1)})` : this.block(depth - 1);
    Object.assign(this, { kind, labels });
    return `(async () => ${body})()`;
  }

  awaitable(depth) {
    return this.random.choose([
      [6, () => this.promise(depth)],
      [3, () => this.value(depth - 1)],
      [2, () => `thenable(${this.id()}, ${this.random.below(7)}, ${this.atom()})`],
    ]);
  }

  iterable(depth, mayBeAsync) {
    const { random } = this;
    const items = () => random.several(0, 3, () => (mayBeAsync ? this.awaitable(depth - 1) : this.value(depth - 1)));
    const kinds = mayBeAsync ? ['generator', 'stream'] : ['generator'];
    return random.choose([
      [2, () => `[${items().join(', ')}]`],
      [3, () => `source(${this.id()}, ${random.below(16) & (mayBeAsync ? 15 : 14)}, [${items().join(', ')}])`],
      [this.callable(...kinds).length && 7, () => this.call(depth, ...kinds)],
    ]);
  }

  value(depth) {
    if (depth <= 0) return this.atom();
    const { random } = this;
    const { awaits, yields } = this.kind;
    const value = () => this.value(depth - 1);
    const variable = () => random.pick(['a', 'b', 'box.x', `box[${value()} ? 'x' : 'y']`]);
    return random.choose([
      [4, () => this.atom()],
      [4, () => `note(${this.id()}, ${value()})`],
      [awaits && 9, () => `(await ${this.awaitable(depth - 1)})`],
      [yields && 6, () => `(yield ${awaits ? this.awaitable(depth - 1) : value()})`],
      [yields && 2, () => `(yield* ${this.iterable(depth, awaits)})`],
      [2, () => `small(flat(${value()}) + flat(${value()}))`],
      [2, () => `(${value()} ${random.pick(['&&', '||', '??', '===', ','])} ${value()})`],
      [1, () => `(flat(${value()}) ${random.pick(['-', '*', '<', '|'])} flat(${value()}))`],
      [1, () => `(${value()} ? ${value()} : ${value()})`],
      [2, () => `(${variable()} ${random.pick(['=', '=', '-=', '||=', '&&=', '??='])} flat(${value()}))`],
      [1, () => `${random.pick(['box.x', 'box.y'])}++`],
      [1, () => `[${value()}, ...${this.iterable(depth, false)}, ${value()}]`],
      [1, () => `({ p: ${value()}, [flat(${value()})]: ${value()} })`],
      [1, () => `small(\`\${flat(${value()})}-\${flat(${value()})}\`)`],
      [1, () => `(${value()} ? box : null)?.pair(${value()}, ${value()})`],
      [1, () => `box.pair(${value()}, ${value()})`],
      [1, () => `(typeof ${value()})`],
    ]);
  }

  // `names` are in scope inside it.
  block(depth, names = [], ending = '') {
    const outer = this.readable;
    this.readable = [...outer, ...names];
    const statements = this.random.several(1, 3, () => this.statement(depth));
    this.readable = outer;
    return `{\n${[...statements, ending].join('\n').trim().replace(/^/gm, '  ')}\n}`;
  }

  loop(depth) {
    const { random } = this;
    const label = `loop${this.id()}`;
    const name = `v${this.id()}`;
    const head = random.choose([
      [3, () => `for (let ${name} = 0; ${name} < ${random.between(1, 3)}; ${name}++)`],
      [3, () => `for (const ${name} of ${this.iterable(depth, false)})`],
      [this.kind.awaits && 4, () => `for await (const ${name} of ${this.iterable(depth, true)})`],
      [1, () => `for (const ${name} in { p: 1, q: ${this.value(depth - 1)} })`],
    ]);
    this.labels.push(label);
    const body = this.block(depth - 1, [name], random.chance(30) ? `later(2).then(() => note(${this.id()}, ${name}));` : '');
    this.labels.pop();
    return `${label}: ${head} ${body}`;
  }

  attempt(depth) {
    const name = `e${this.id()}`;
    const parts = this.random.between(1, 3);
    let text = `try ${this.block(depth - 1)}`;
    if (parts & 1) text += ` catch (error) {\n  const ${name} = caught(error);\n${this.block(depth - 1, [name]).slice(2)}`;
    if (parts & 2) text += ` finally ${this.block(depth - 1)}`;
    return text;
  }

  declaration(depth) {
    const { random } = this;
    const [first, second] = [`v${this.id()}`, `v${this.id()}`];
    const value = () => this.value(depth);
    const text = random.choose([
      [4, () => `let ${first} = ${value()}, ${second} = ${value()};`],
      [2, () => `const [${first} = ${value()}, ${second}] = ${this.iterable(depth, false)};`],
      [2, () => `const { p: ${first} = ${value()}, ...${second} } = { p: ${value()}, q: 1 };`],
      [1, () => `using ${first} = resource(${this.id()}, false), ${second} = null;`],
      [this.kind.awaits && !this.patches && 1, () => `await using ${first} = resource(${this.id()}, ${random.chance(70)}), ${second} = null;`],
    ]);
    this.readable = [...this.readable, first, second];
    return text;
  }

  // Calls a generator's methods by hand, without waiting for what they give.
  steps(depth) {
    const name = `g${this.id()}`;
    const calls = this.random.several(1, 5, () => {
      const method = this.random.pick(['next', 'next', 'next', 'next', 'return', 'throw']);
      return `  watch(${this.id()}, ${name}.${method}(${this.atom()}));`;
    });
    return `{\n  const ${name} = ${this.call(depth, 'generator', 'stream')};\n${calls.join('\n')}\n}`;
  }

  cases(depth) {
    const clauses = ['case 0:', 'default:', `case ${this.value(depth - 1)}:`].map(
      (head) => `${head} ${this.block(depth - 1)}${this.random.chance(50) ? ' break;' : ''}`,
    );
    return `switch (${this.value(depth)}) {\n${clauses.join('\n')}\n}`;
  }

  statement(depth) {
    const { random } = this;
    const deep = depth > 0;
    const sometimes = () => (random.chance(75) ? `if (${this.value(1)}) ` : '');
    return random.choose([
      [8, () => `note(${this.id()}, ${this.value(depth + 1)});`],
      [3, () => this.declaration(depth)],
      [2, () => `watch(${this.id()}, ${this.promise(depth)});`],
      [deep && 4, () => this.loop(depth)],
      [deep && 5, () => this.attempt(depth)],
      [deep && 2, () => `if (${this.value(depth)}) ${this.block(depth - 1)} else ${this.block(depth - 1)}`],
      [deep && 1, () => this.cases(depth)],
      [this.callable('generator', 'stream').length && 2, () => this.steps(depth)],
      [this.labels.length && 4, () => `${sometimes()}${random.pick(['break', 'continue'])} ${random.pick(this.labels)};`],
      [2, () => `${sometimes()}return ${this.kind.awaits ? this.awaitable(depth) : this.value(depth)};`],
      [1, () => `${sometimes()}throw ${this.value(depth)};`],
    ]);
  }

  definition(kind) {
    this.enter(kind);
    const name = `f${this.id()}`;
    const parameters = this.random.pick(['a, b', 'a, b', `a, b = note(${this.id()}, a)`, 'a, ...[b]']);
    const body = `{\n  if (fuel-- < 0) return;\n${this.block(this.random.between(1, 3)).slice(2)}`;
    const prefix = `${kind.awaits ? 'async ' : ''}${kind.yields ? '*' : ''}`;
    const [text, callee] = this.random.pick([
      [`${kind.head} ${name}(${parameters}) ${body}`, name],
      [`const ${name} = { ${prefix}run(${parameters}) ${body} };`, `${name}.run`],
      [`const ${name} = new (class { ${prefix}run(${parameters}) ${body} })();`, `${name}.run`],
    ]);
    this.functions.push({ name: callee, kind });
    return text;
  }

  // Something that fast paths assume away, done part of the way through.
  patch() {
    const id = this.id();
    return this.random.pick([
      `const then = Promise.prototype.then; Promise.prototype.then = function (f, r) { mix(${id}); return then.call(this, f, r); };`,
      `const resolve = Promise.resolve; Promise.resolve = function (x) { mix(${id}); return resolve.call(this, x); };`,
      `Object.defineProperty(Promise.prototype, 'constructor', { get() { mix(${id}); return Promise; } });`,
      `Object.defineProperty(Array.prototype, 'then', { get() { mix(${id}); } });`,
      `Object.getPrototypeOf([].values()).return = () => { mix(${id}); return {}; };`,
    ]);
  }

  program() {
    const { random } = this;
    const definitions = random.several(3, 7, () => this.definition(random.pick(KINDS)));
    definitions.push(this.definition(KINDS[0]));
    const starts = this.functions.slice(-4).map(({ name, kind }) => {
      const call = `${name}(round % 3, ${random.pick(['round', 'round > 20 ? 0.5 : 1', "round > 30 ? 's' : null"])})`;
      const drain = `(async () => { for await (const item of ${call}) note(${this.id()}, item); })()`;
      return `  watch(${this.id()}, ${kind.yields ? drain : call});`;
    });
    const rounds = random.pick([2, 40, 150]);
    return `let round = 0;
const box = { x: 0, y: 1, pair(first, second) { return [this.x, flat(first), flat(second)]; } };
${definitions.join('\n')}
function play() {
  fuel = 25;
  ${this.patches ? `if (round === ${random.below(rounds)}) { ${this.patch()} }` : ''}
  ticker(${random.below(12)});
${starts.join('\n')}
  if (++round < ${rounds}) setImmediate(play);
}
play();`;
  }
}

module.exports = { CoroutineWriter };
