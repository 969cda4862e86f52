// Throws unless `action` has machine code. It checks nothing under --jitless, or in Node.
function assertCompiled(action) {
  if (globalThis.engine?.isCompiled(action) === false) throw new Error(`Not compiled: ${action}`);
}

// Runs `action` often enough for it to be compiled, asserts that it was, and returns its last result.
module.exports = function warm(action, times = 4000) {
  // The proxy prevents inlining, so `action` is compiled by itself.
  const opaque = new Proxy(action, {});
  let result;
  let wasCompiled = false;
  for (let i = 0; i < times; i++) {
    result = opaque(i);
    wasCompiled ||= globalThis.engine?.isCompiled(action) !== false;
  }
  if (!wasCompiled) assertCompiled(action);
  return result;
};
module.exports.assertCompiled = assertCompiled;
