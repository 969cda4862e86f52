// CPU time of everyday builtins at n and at 10n. Runs on bide and on Node: `bide scaling.js [FILTER]`.
// Each case takes a size and returns the work to time, so that making its input is not counted.
const range = (n, make) => Array.from({ length: n }, (_, i) => make(i));
const scramble = (i) => Math.imul(i + 1, 2654435761) >>> 1;
const words = (n) => range(n, (i) => `w${(scramble(i) % 50000).toString(36)}`);
const prose = (n) => words(n).join(' ');
const records = (n) => range(n, (i) => ({ id: i, name: `user ${i}`, score: i / 7, tags: ['a', 'b'], on: i % 2 === 0 }));
const repeat = (n, step) => () => {
  let total = 0;
  for (let i = 0; i < n; i++) total += step(i);
  return total;
};
const on = (input, work) => () => work(input);

const cases = {
  'string +=': (n) => () => {
    let text = '';
    for (let i = 0; i < n; i++) text += 'ab';
    return text.indexOf('c');
  },
  'string += and read': (n) => () => {
    let text = '';
    for (let i = 0; i < n / 20; i++) text += text.charCodeAt(text.length - 1) === 97 ? 'b' : 'a';
    return text.length;
  },
  shift: (n) => () => {
    const queue = range(n, (i) => i);
    return repeat(n / 10, () => queue.shift())();
  },
  unshift: (n) => () => {
    const list = [];
    return repeat(n / 10, (i) => list.unshift(i))();
  },
  'slice and concat': (n) => on([1, 2, 3, 4, 5, 6], (list) => repeat(n, (i) => list.slice(i & 3).concat(list).length)()),
  'map and filter': (n) => on(range(n, scramble), (list) => list.map((x) => x >> 1).filter((x) => x & 1)),
  'sort numbers': (n) => on(range(n, scramble), (list) => list.toSorted((a, b) => a - b)),
  'sort strings': (n) => on(words(n), (list) => list.toSorted()),
  'sort, any answers': (n) => on(range(n, scramble), (list) => list.toSorted((a, b) => ((a ^ b) & 4) - 2)),
  'sort typed': (n) => on(Float64Array.from(range(n, scramble)), (list) => list.toSorted()),
  'JSON.parse': (n) => on(JSON.stringify(records(n)), JSON.parse),
  'JSON.stringify': (n) => on(records(n), JSON.stringify),
  'Map with deletes': (n) => () => {
    const map = new Map();
    return repeat(n, (i) => map.set(i, i).delete(i - 1000) + map.has(i - 5))();
  },
  'Map as a queue': (n) => () => {
    const map = new Map(range(n / 10, (i) => [i, i]));
    return repeat(n / 10, (i) => map.set(-i - 1, i).delete(map.keys().next().value))();
  },
  'Map of strings': (n) =>
    on(words(n), (list) => {
      const counts = new Map();
      for (const word of list) counts.set(word, (counts.get(word) ?? 0) + 1);
    }),
  'Map, strided keys': (n) => () => new Map(range(n, (i) => [i * 1024, i])),
  'object, strided keys': (n) => () => {
    const table = {};
    return repeat(n, (i) => (table[i * 1024] = 1))();
  },
  WeakMap: (n) => on(range(n, () => ({})), (keys) => new WeakMap(keys.map((key) => [key, 1]))),
  'Object.keys and entries': (n) =>
    on(records(1)[0], (record) => repeat(n, () => Object.keys(record).length + Object.entries(record).length)()),
  'Object.assign': (n) => on(records(1)[0], (record) => repeat(n, () => Object.assign({}, record).id)()),
  'replace text': (n) => on(prose(n), (text) => text.replaceAll(' w', '-')),
  'replace pattern': (n) => on(prose(n), (text) => text.replace(/(\w)(\d+)/g, '$2$1')),
  'replace by function': (n) => on(prose(n), (text) => text.replace(/\b\w/g, (letter) => letter.toUpperCase())),
  'exec and test': (n) =>
    on(words(100), (list) => repeat(n, (i) => /^w\d/.test(list[i % 100]) + /(\w)([a-z]*)/.exec(list[i % 100]).length)()),
  'split text': (n) => on(prose(n), (text) => text.split(' ')),
  'split pattern': (n) => on(prose(n), (text) => text.split(/\s+/)),
  join: (n) => on(words(n), (list) => list.join(', ')),
  indexOf: (n) => on(prose(n), (text) => repeat(20, (i) => text.indexOf(`w${i}?`))()),
  'indexOf, worst case': (n) => on('a'.repeat(10 * n), (text) => text.indexOf(`${'a'.repeat(n / 100)}ba`)),
  'short string methods': (n) =>
    on(words(100), (list) =>
      repeat(n, (i) => list[i % 100].toUpperCase().slice(1).trim().padStart(8).startsWith(' ') + 1)(),
    ),
  'print numbers': (n) => repeat(n, (i) => String(i / 7).length + (i / 3).toFixed(2).length),
  'parse numbers': (n) => on(range(n, (i) => String(i / 7)), (list) => list.map(Number)),
  Date: (n) => repeat(n / 5, (i) => Date.parse(new Date(i * 1e7).toISOString()) + new Date(i * 1e7).getDay()),
  'BigInt, small': (n) => () => {
    let state = 1n;
    for (let i = 0; i < n; i++) state = (state * 6364136223846793005n + 1n) & 0xffffffffffffffffn;
  },
  'BigInt multiply': (n) => on(7n ** BigInt(n), (number) => number * (number + 1n)),
  'BigInt print': (n) => on(7n ** BigInt(n), String),
};

function milliseconds(work) {
  const times = range(3, () => {
    const start = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  });
  return Math.min(...times);
}

const n = 50000;
const column = (value) => value.padStart(10);
console.log('case'.padEnd(26) + ['n, ms', '10n, ms', 'growth'].map(column).join(''));
for (const [name, prepare] of Object.entries(cases)) {
  if (!name.includes(process.argv[2] ?? '')) continue;
  const small = milliseconds(prepare(n));
  const large = milliseconds(prepare(10 * n));
  console.log(name.padEnd(26) + [small, large, large / small].map((value) => column(value.toFixed(2))).join(''));
}
