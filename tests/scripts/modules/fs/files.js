// The three forms of file operations agree, and errors carry Node's code.
const fs = require("node:fs");
const path = require("node:path");
const { pipeline } = require("node:stream/promises");
const { promisify } = require("node:util");

(async () => {
  const folder = fs.mkdtempSync(path.join(require("node:os").tmpdir(), "files-"));
  const file = path.join(folder, "a/b/é #1.txt");
  await fs.promises.mkdir(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, "one\r\n");
  await promisify(fs.appendFile)(file, Buffer.from("twö"));
  console.log(fs.readFileSync(file), await fs.promises.readFile(file, "hex"), (await promisify(fs.stat)(file)).size);
  await pipeline(fs.createReadStream(file, { start: 1, highWaterMark: 2 }), fs.createWriteStream(`${folder}/copy`));
  const handle = await fs.promises.open(`${folder}/copy`);
  for await (const line of handle.readLines()) console.log(line);
  fs.cpSync(`${folder}/a`, `${folder}/c`, { recursive: true });
  console.log(fs.readdirSync(folder, { recursive: true }).sort(), fs.globSync("**/*.txt", { cwd: folder }).sort());
  const attempts = [() => fs.readFileSync(folder), () => fs.rmdirSync(folder), () => fs.statSync("a\0b"), () => fs.openSync(file, "wx")];
  for (const attempt of attempts) console.log(await Promise.try(attempt).catch((error) => error.code));
  await fs.promises.rm(folder, { recursive: true });
  console.log(fs.existsSync(folder));
})();
