// A WeakRef target survives the current job, and a cleanup callback runs in a task after gc(), not among the microtasks.
// modes: default
if (!globalThis.gc) {
  const result = require('node:child_process').spawnSync(process.execPath, ['--expose-gc', __filename], { stdio: 'inherit' });
  process.exit(result.status ?? 1);
}
const registry = new FinalizationRegistry((heldValue) => console.log('cleanup', heldValue));
function createReference() {
  const target = { size: 1 };
  registry.register(target, 'target');
  return new WeakRef(target);
}
const reference = createReference();
gc();
console.log('same job', reference.deref() !== undefined);
queueMicrotask(() => {
  gc();
  console.log('same microtask checkpoint', reference.deref() !== undefined);
});
setTimeout(async () => {
  gc();
  console.log('later task', reference.deref() !== undefined);
  for (let index = 0; index < 5; index++) await null;
  console.log('microtasks finished');
  setTimeout(() => console.log('end', registry instanceof FinalizationRegistry), 100);
}, 10);
