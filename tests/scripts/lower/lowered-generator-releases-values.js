// A suspended generator retains neither a consumed operand nor an unused receiver; a runtime with a lower command is tested on its state-machine output.
// modes: default
const fs = require('node:fs');
const path = require('node:path');
const directory = fs.mkdtempSync(path.join(require('node:os').tmpdir(), 'case-'));
process.on('exit', () => fs.rmSync(directory, { recursive: true }));
function writeFile(name, source) {
  const filePath = path.join(directory, name);
  fs.mkdirSync(path.dirname(filePath), { recursive: true });
  fs.writeFileSync(filePath, source);
  return filePath;
}
const { execFileSync } = require('node:child_process');
const programPath = writeFile('program.js', `
  const references = {};
  function createPayload(label) {
    const payload = { size: 1 };
    references[label] = new WeakRef(payload);
    return payload;
  }
  const addSizes = (payload, size) => payload.size + size;
  function* computeTotal() {
    const total = addSizes(createPayload('operand'), yield);
    yield;
    yield total;
  }
  function createTask() { return async () => { await new Promise((resolve) => { globalThis.finishTask = resolve; }); }; }
  const iterator = computeTotal();
  function startTasks() {
    iterator.next();
    iterator.next(2);
    createTask.call(createPayload('unused receiver'))();
  }
  setTimeout(startTasks);
  let collectionCount = 0;
  const interval = setInterval(() => {
    gc();
    if (++collectionCount < 4) return;
    clearInterval(interval);
    for (const label of Object.keys(references)) console.log(label, 'collected:', references[label].deref() === undefined);
    console.log('total', iterator.next().value);
  }, 10);
`);
if (process.versions.bide) fs.writeFileSync(programPath, execFileSync(process.execPath, ['lower', '--to=state-machine', programPath]));
process.stdout.write(execFileSync(process.execPath, ['--expose-gc', programPath]));
