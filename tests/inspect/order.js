console.log("start");
setTimeout(() => console.log("timeout"), 0);
setImmediate(function immediate() {
  console.log("immediate");
});

async function load(name, retries) {
  const path = `/data/${name}`;
  await null;
  console.log("loaded", path, retries);
}

load("config", 2).then(() => console.log("then"));
process.nextTick(() => console.log("tick"));
console.log("end");
