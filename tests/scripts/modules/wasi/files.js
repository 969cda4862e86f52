// The system calls on files and directories.
// The output is Node's, except that Node reports the host's flags in fd_fdstat_get and always follows links in path_open.
const fs = require("node:fs");
const { Guest, PREOPEN_FD: root, RIGHTS, OPEN_FLAGS } = require("./guest.js");

const guest = new Guest({ args: ["app", "é", ""], env: { A: "1", B: undefined, C: "x=y" } });
for (const list of ["args", "environ"]) {
  console.log(list, guest.call(`${list}_sizes_get`, 0, 4), guest.getUint32(0), guest.getUint32(4));
  const size = guest.getUint32(4);
  console.log(
    guest.call(`${list}_get`, 16, 100),
    guest.getUint32(20),
    JSON.stringify(guest.bytes.toString("utf8", 100, 100 + size)),
  );
}
console.log("preopen", guest.call("fd_prestat_get", root, 0), guest.getUint32(4), guest.call("fd_prestat_get", 4, 0));
console.log(guest.call("fd_prestat_dir_name", root, 100, 5), guest.bytes.toString("utf8", 100, 105));

const file = guest.open("a.txt", { flags: OPEN_FLAGS.create | OPEN_FLAGS.exclusive, rights: RIGHTS.write });
console.log(
  "create",
  file,
  guest.open("a.txt", { flags: OPEN_FLAGS.create | OPEN_FLAGS.exclusive }),
  guest.open("missing"),
);
console.log("write", guest.write(file, ["hello", " ", "world"]), guest.write(file, ["J"], 0n));
console.log("tell", guest.call("fd_tell", file, 0), guest.getUint64());
console.log("seek", guest.call("fd_seek", file, -5n, 2, 0), guest.getUint64(), guest.call("fd_seek", file, -1n, 0, 0));
console.log("read", guest.read(file, 100), guest.read(file, 4, 0n), JSON.stringify(guest.read(file, 4)));
console.log(
  "resize",
  guest.call("fd_filestat_set_size", file, 5n),
  guest.call("fd_allocate", file, 0n, 7n),
  guest.call("fd_advise", file, 0n, 5n, 1),
);
console.log(
  "times",
  guest.call("fd_filestat_set_times", file, 1000_000_000_000n, 2000_000_000_000n, 5),
  guest.call("fd_sync", file),
  guest.call("fd_datasync", file),
);
console.log(
  "stat",
  guest.call("fd_filestat_get", file, 0),
  guest.bytes[16],
  [24, 32, 40, 48].map((address) => guest.getUint64(address)),
);
console.log(
  "append",
  guest.call("fd_fdstat_set_flags", file, 1),
  guest.call("fd_seek", file, 0n, 0, 0),
  guest.write(file, ["!"]),
);
console.log(
  "fdstat",
  guest.call("fd_fdstat_get", file, 0),
  guest.bytes[0],
  guest.bytes[2],
  guest.getUint64(8).toString(16),
);
console.log(JSON.stringify(fs.readFileSync(`${guest.directory}/a.txt`, "utf8")));

const reader = guest.open("a.txt");
console.log("rights", guest.write(reader, ["x"]), guest.call("fd_fdstat_set_rights", reader, RIGHTS.write, 0n));
console.log(guest.call("fd_fdstat_set_rights", file, 2n, 0n), guest.write(file, ["x"]), guest.read(root, 2));
console.log(
  "renumber",
  guest.call("fd_renumber", reader, file),
  guest.read(file, 5),
  guest.call("fd_close", reader),
  guest.call("fd_close", file),
);

console.log(
  "mkdir",
  guest.call("path_create_directory", root, "sub/"),
  guest.call("path_create_directory", root, "sub"),
);
console.log(
  "rename",
  guest.call("path_rename", root, "a.txt", root, "sub/b.txt"),
  guest.call("path_link", root, 0, "sub/b.txt", root, "hard"),
);
console.log(
  "symlink",
  guest.call("path_symlink", "sub/b.txt", root, "soft"),
  guest.call("path_readlink", root, "soft", 100, 50, 0),
  guest.bytes.toString("utf8", 100, 109),
);
for (const follows of [0, 1])
  console.log("type", guest.call("path_filestat_get", root, follows, "soft", 0), guest.bytes[16], guest.getUint64(24));
console.log(
  "times",
  guest.call("path_filestat_set_times", root, 1, "soft", 0n, 3000_000_000_000n, 4),
  fs.statSync(`${guest.directory}/hard`).mtimeMs,
);
console.log(
  "open",
  guest.open("soft", { follows: false }),
  guest.open("hard", { flags: OPEN_FLAGS.directory }),
  guest.open("hard/x"),
);
console.log("remove", guest.call("path_remove_directory", root, "sub"), guest.call("path_unlink_file", root, "sub"));
console.log(guest.call("path_unlink_file", root, "sub/b.txt"), guest.call("path_remove_directory", root, "sub"));

// Each capacity truncates the last entry at a different offset.
for (let i = 0; i < 12; i++) fs.writeFileSync(`${guest.directory}/${"n".repeat(i + 1)}`, "");
for (const capacity of [36, 57, 100, 4096]) {
  const names = [];
  for (let cookie = 0n, size = capacity; size === capacity;) {
    guest.call("fd_readdir", root, 1024, capacity, cookie, 0);
    size = guest.getUint32();
    for (
      let address = 1024, end;
      address + 24 <= 1024 + size && (end = address + 24 + guest.getUint32(address + 16)) <= 1024 + size;
      address = end
    ) {
      names.push(`${guest.bytes.toString("utf8", address + 24, end)}:${guest.bytes[address + 20]}`);
      cookie = guest.getUint64(address);
    }
  }
  console.log("readdir", names.sort().join());
}
