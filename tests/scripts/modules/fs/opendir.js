// A Dir reads a folder in parts, descends on request, takes its calls in turn, and closes its descriptor.
const fs = require("node:fs");
const root = fs.mkdtempSync(`${require("node:os").tmpdir()}/bide-`);
const countOpen = () => fs.readdirSync("/proc/self/fd").length;

(async () => {
  fs.mkdirSync(`${root}/inner/deep`, { recursive: true });
  for (let i = 0; i < 120; i++) fs.writeFileSync(`${root}/inner/${`${i}`.padEnd(200, "x")}`, "");
  await fs.promises.access(root);
  const before = countOpen();
  const seen = { files: 0, folders: 0 };
  for await (const entry of await fs.promises.opendir(root, { recursive: true })) seen[entry.isFile() ? "files" : "folders"]++;
  for await (const entry of fs.opendirSync(`${root}/inner`)) break;
  console.log(seen, countOpen() - before);

  const dir = fs.opendirSync(root);
  const reads = [dir.read(), dir.read()];
  try {
    dir.readSync();
  } catch (error) {
    console.log(error.code);
  }
  console.log((await Promise.all(reads)).map((entry) => entry?.name));
  await dir.close();
  console.log(await dir.read().catch((error) => error.code));
  console.log(await fs.promises.opendir(__filename).catch((error) => [error.code, error.syscall]));
  fs.rmSync(root, { recursive: true });
})();
