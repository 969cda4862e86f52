// `resourceLimits.stackSizeMb` sets the stack size of a Worker, so a larger value permits deeper recursion.
// modes: default
import { once } from "node:events";
import { Worker } from "node:worker_threads";

const source = `
  let depth = 0;
  function recurse() {
    depth++;
    recurse();
  }
  try {
    recurse();
  } catch {}
  require("node:worker_threads").parentPort.postMessage(depth);
`;

async function measureDepth(stackSizeMb) {
  const [depth] = await once(new Worker(source, { eval: true, resourceLimits: { stackSizeMb } }), "message");
  return depth;
}

const smallDepth = await measureDepth(1);
const largeDepth = await measureDepth(32);
console.log("32 MB permits over 4 times the depth of 1 MB:", largeDepth > 4 * smallDepth);
