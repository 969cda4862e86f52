// The start of every generated program. The first events are printed, and all of them go into a checksum.
// Nothing here shows an engine's own error messages.
const lines = [];
let checksum = 0;
let events = 0;
let fuel = 0;

function show(value, depth = 0) {
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'string') return `'${value}'`;
  if (Object.is(value, -0)) return '-0';
  if (value === null || typeof value !== 'object') return String(value);
  if (value instanceof Error) return value.name;
  if (value instanceof Promise) return 'promise';
  if (depth > 2) return '...';
  if (Array.isArray(value)) return `[${value.slice(0, 8).map((item) => show(item, depth + 1))}]`;
  const keys = Object.keys(value).filter((key) => typeof value[key] !== 'function');
  return `{${keys.map((key) => `${key}:${show(value[key], depth + 1)}`)}}`;
}

function mix(value) {
  if (typeof value === 'number' && Object.is(value | 0, value)) {
    checksum = (Math.imul(checksum, 31) + value) | 0;
    return;
  }
  const text = show(value);
  for (let i = 0; i < text.length; i++) checksum = (Math.imul(checksum, 33) + text.charCodeAt(i)) | 0;
}

function note(id, value) {
  if (events++ < 400) lines.push(`${id} ${show(value)}`);
  mix(id);
  mix(value);
  return value;
}

const caught = (error) => (error instanceof Error ? error.name : error);
const small = (value) => (typeof value === 'string' && value.length > 24 ? value.length : value);
const flat = (value) => (typeof value === 'object' && value !== null ? 7 : small(value));

function later(ticks, value) {
  let promise = Promise.resolve();
  for (let i = 0; i < ticks; i++) promise = promise.then();
  return promise.then(() => value);
}

function thenable(id, style, value) {
  return {
    get then() {
      if (style === 0) note(id, 'then read');
      return (resolve, reject) => {
        note(id, 'then called');
        if (style === 1) throw value;
        if (style === 2) later(1).then(() => resolve(value));
        else if (style === 3) reject(value);
        else resolve(value);
        if (style === 4) reject('too late');
      };
    },
  };
}

function ownThen(id, value) {
  const promise = Promise.resolve(value);
  promise.then = function (...callbacks) {
    note(id, 'own then');
    return Promise.prototype.then.apply(this, callbacks);
  };
  return promise;
}

class Subpromise extends Promise {}

// `style` has a bit each for: asynchronous, has `return`, has `throw`, and `return` fails.
function source(id, style, items) {
  let index = 0;
  const wrap = (result) => (style & 1 ? later(index % 2, result) : result);
  const iterator = {
    [style & 1 ? Symbol.asyncIterator : Symbol.iterator]: () => iterator,
    next(sent) {
      note(id, sent);
      return wrap({ done: index >= items.length, value: items[index++] });
    },
  };
  if (style & 2) {
    iterator.return = (value) => {
      note(id, 'closed');
      if (style & 8) throw id;
      return wrap({ done: true, value });
    };
  }
  if (style & 4) iterator.throw = (value) => wrap({ done: index++ > 0, value: note(id, caught(value)) });
  return iterator;
}

function resource(id, isAsync) {
  return { [isAsync ? Symbol.asyncDispose : Symbol.dispose]: () => later(id % 2, note(id, 'disposed')) };
}

function watch(id, promise) {
  return Promise.resolve(promise).then(
    (value) => void note(id, value),
    (error) => void note(-id, caught(error)),
  );
}

function ticker(count) {
  if (count > 0) Promise.resolve().then(() => ticker(note(0, count) - 1));
}

process.on('unhandledRejection', () => {});
process.on('exit', () => console.log(`${lines.join('\n')}\n${events} events, checksum ${checksum}`));
