// A suspension in any operand keeps the order of evaluation, receivers and conversions.
const log = (...items) => console.log(...items.map((item) => (typeof item === 'string' ? item : JSON.stringify(item))));
const noisy = (name, value) => ({ toString: () => (log('convert', name), value) });
async function main() {
  let x = 1;
  log(x + (await (x = 10)) + x, [x++, await x++, , x], (x++, await x, x));
  x += await (x = 100);
  log(x, `${noisy('a', 'A')}${await log('between')}${noisy('b', 'B')}`);
  const tag = { name: 'tag', run(parts, ...values) { return [this.name, parts.raw.join('|'), typeof values[0], values[1]]; } };
  log(tag.run`a${noisy('never', 0)}\n${await 2}`);
  const list = [1, 2];
  log([...list, await list.push(3)], Math.max(...list, await list.push(99)), new Array(x, await 1));
  const record = { a: 1 };
  log({ ...record, x, [noisy('key', 'k')]: await (record.a = x = 2), method() {}, get g() { return 1; } });
  const named = { f: () => {}, c: class {}, ['d' + 1]: class {}, last: await 0 };
  log(named.f.name, named.c.name, named.d1.name, (await (() => {})).name, [function () {}, await 0][0].name);
  record[(log('once'), 'a')] *= await 5;
  record.missing ??= await 'filled';
  record.a ||= await log('skipped');
  log(record, delete record[await 'a'], delete (await record), typeof (await x), (await record).missing++);
  const deep = { a: { name: 'a', f(value) { return this.name + value; } } };
  log(deep.a?.f(await 1), deep.b?.f(await log('skipped')), deep.a.g?.(await 1), (deep?.a.f)(await 2), deep?.[await 'a'].name);
  log(delete deep.b?.[await 'x'], delete deep?.a[await 'name'], (await deep).a.f(3), (0, await deep.a.f).call({ name: 'n' }, 4));
  log((await null) ?? (await 0) ?? 1, (await 0) || (await 2), (await 1) ? await 'y' : await 'n', (-(await 2)) ** (await 2));
  class Made extends (await Object) { [await 'm']() { return 1; } static [noisy('field', 'f')] = 2; *[await 'g']() { yield 3; } }
  log(new Made().m(), Made.f, [...new Made().g()], Made.name, 'm' in (await Made.prototype));
  try { undefined.f(await log('not reached')); } catch (error) { log(error.name); }
  try { record.nothing(await log('reached')); } catch (error) { log(error.name); }
  log('no semicolon')
  await 0 || log('still two statements')
}
main();
