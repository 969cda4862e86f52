// No path leaves the preopened directory, and paths that remain inside it resolve as they do in POSIX.
const fs = require("node:fs");
const { Guest, PREOPEN_FD: root, RIGHTS, OPEN_FLAGS } = require("./guest.js");

const guest = new Guest();
const { directory, parentDirectory } = guest;
fs.mkdirSync(`${directory}/a/b`, { recursive: true });
fs.writeFileSync(`${directory}/a/file`, "inside");
fs.writeFileSync(`${parentDirectory}/file`, "outside");
const links = {
  up: "..",
  "a/b/up": "../../..",
  absolute: parentDirectory,
  outside: "../file",
  dangling: "../new",
  loop: "loop",
  deep: "a/b",
  "a/sibling": "../a/file",
};
for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, `${directory}/${name}`);

const followingCalls = [
  (path) => guest.open(path),
  (path) => guest.open(path, { flags: OPEN_FLAGS.create | OPEN_FLAGS.truncate, rights: RIGHTS.write }),
  (path) => guest.call("path_filestat_get", root, 1, path, 0),
  (path) => guest.call("path_filestat_set_times", root, 1, path, 0n, 0n, 5),
  (path) => guest.call("path_link", root, 1, path, root, "linked"),
];
const nonFollowingCalls = [
  (path) => guest.open(path, { follows: false }),
  (path) => guest.call("path_filestat_get", root, 0, path, 0),
  (path) => guest.call("path_filestat_set_times", root, 0, path, 0n, 0n, 5),
  (path) => guest.call("path_readlink", root, path, 100, 50, 0),
];
const entryCalls = [
  (path) => guest.call("path_create_directory", root, path),
  (path) => guest.call("path_remove_directory", root, path),
  (path) => guest.call("path_unlink_file", root, path),
  (path) => guest.call("path_rename", root, path, root, "renamed"),
  (path) => guest.call("path_rename", root, "a/file", root, path),
  (path) => guest.call("path_link", root, 0, "a/file", root, path),
  (path) => guest.call("path_symlink", "a", root, path),
];
const printResults = (calls, path, label = path) =>
  console.log(label, [...new Set(calls.map((call) => call(path)))].join());

const allCalls = [...followingCalls, ...nonFollowingCalls, ...entryCalls];
for (const path of [
  "..",
  "../",
  "../file",
  "../root/a",
  "a/../../file",
  ".//../file",
  "up/file",
  "a/b/up/file",
  "absolute/file",
  "deep/../../../file",
  "up/.",
])
  printResults(allCalls, path);
printResults(allCalls, `${parentDirectory}/file`, "absolute path");
for (const path of ["up", "absolute", "outside", "dangling", "loop"]) printResults(followingCalls, path);
for (const path of ["up/", "absolute//"])
  for (const calls of [nonFollowingCalls, entryCalls]) printResults(calls, path);
printResults(allCalls, "a\0/file", "NUL");
printResults(allCalls, "", "empty");
printResults(allCalls, "n".repeat(256), "long name");
printResults(allCalls, "./".repeat(2048), "long path");

console.log("absolute link", guest.call("path_symlink", parentDirectory, root, "created"));
console.log(
  "renamed link",
  guest.call("path_symlink", "../file", root, "a/moved"),
  guest.call("path_rename", root, "a/moved", root, "moved"),
  guest.open("moved"),
);
const subdirectory = guest.open("a/b");
console.log("subdirectory", guest.open("../file", { fd: subdirectory }));

for (const path of ["a/file", "./a//b/../file", "deep/../file", "a/sibling"]) {
  console.log(
    path,
    guest.read(guest.open(path), 20),
    guest.call("path_filestat_get", root, 1, path, 0),
    guest.getUint64(32),
  );
}
const outsideFile = `${parentDirectory}/file`;
console.log(
  fs.readdirSync(parentDirectory),
  fs.readFileSync(outsideFile, "utf8"),
  fs.statSync(outsideFile).mtimeMs > 0,
);
