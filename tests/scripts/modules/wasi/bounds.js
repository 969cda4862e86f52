// A pointer that is out of bounds is an error, and the call has no effect.
const fs = require("node:fs");
const { Guest, PREOPEN_FD: root, RIGHTS, OPEN_FLAGS } = require("./guest.js");

const guest = new Guest({ args: ["argument"], env: { NAME: "value" } });
const file = guest.open("file", { flags: OPEN_FLAGS.create, rights: RIGHTS.write });
const POINTER = Symbol("pointer");
const VECTOR = 64;
const calls = [
  ...["args_get", "args_sizes_get", "environ_get", "environ_sizes_get"].flatMap((name) => [
    [name, POINTER, 0],
    [name, 0, POINTER],
  ]),
  ["clock_res_get", 0, POINTER],
  ["clock_time_get", 0, 0n, POINTER],
  ...["fd_fdstat_get", "fd_filestat_get", "fd_tell"].map((name) => [name, file, POINTER]),
  ["fd_seek", file, 1n, 0, POINTER],
  ["fd_prestat_get", root, POINTER],
  ["fd_prestat_dir_name", root, POINTER, 5],
  ...["fd_read", "fd_write"].flatMap((name) => [
    [name, file, POINTER, 1, 0],
    [name, file, VECTOR, 1, POINTER],
    [name, file, 0, 0x20000000, 0],
  ]),
  ["fd_pread", file, POINTER, 1, 0n, 0],
  ["fd_pwrite", file, VECTOR, 1, 0n, POINTER],
  ["fd_readdir", root, POINTER, 100, 0n, 0],
  ["fd_readdir", root, 0, 100, 0n, POINTER],
  ...["path_create_directory", "path_remove_directory", "path_unlink_file"].map((name) => [name, root, POINTER, 4]),
  ["path_filestat_get", root, 0, "file", POINTER],
  ["path_filestat_set_times", root, 0, POINTER, 4, 0n, 0n, 0],
  ["path_link", root, 0, "file", root, POINTER, 4],
  ["path_open", root, 0, "created", OPEN_FLAGS.create, RIGHTS.write, 0n, 0, POINTER],
  ["path_readlink", root, "file", POINTER, 4, 0],
  ["path_readlink", root, "file", 0, 4, POINTER],
  ["path_rename", root, "file", root, POINTER, 4],
  ["path_symlink", POINTER, 4, root, "link"],
  ["poll_oneoff", POINTER, 0, 1, 0],
  ["poll_oneoff", 0, POINTER, 1, 0],
  ["poll_oneoff", 0, 0, 1, POINTER],
  ["poll_oneoff", 0, 0, 0x10000000, 0],
  ["random_get", POINTER, 2],
  ["sock_accept", file, 0, POINTER],
  ["sock_recv", file, VECTOR, 1, 0, 0, POINTER],
  ["sock_send", file, VECTOR, 1, 0, POINTER],
];
guest.setUint32s(VECTOR, 0, 4);
const results = new Set();
for (const pointer of [65535, 65536, 0x7fffffff, 0xffffffff, -1]) {
  for (const call of calls) results.add(guest.call(...call.map((value) => (value === POINTER ? pointer : value))));
  for (const vector of [
    [pointer, 2],
    [2, pointer],
  ]) {
    guest.setUint32s(128, 0, 4, ...vector);
    results.add(guest.call("fd_write", file, 128, 2, 0)).add(guest.call("fd_read", file, 128, 2, 0));
  }
}
console.log([...results], fs.readdirSync(guest.directory), fs.statSync(`${guest.directory}/file`).size);
console.log(
  "last bytes",
  guest.call("random_get", 65534, 2),
  guest.call("fd_tell", file, 65528),
  guest.getUint64(65528),
);
console.log(
  "arguments",
  guest.call("fd_close"),
  guest.call("fd_close", {}),
  guest.call("fd_seek", file, 0, 0, 0),
  guest.call("fd_close", -1),
);
