// Changing the user and the groups. As root the process gives up its privileges; anyone else is refused them.
function attempt(label, change) {
  try {
    change();
    console.log(label, "done");
  } catch (error) {
    console.log(label, error.code);
  }
}

attempt("no such user:", () => process.setuid("no such user"));
attempt("no such group:", () => process.setgroups(["no such group"]));
attempt("an object:", () => process.setgid({}));
attempt("a fraction:", () => process.seteuid(0.5));
attempt("no list:", () => process.setgroups(1));

const { uid, gid } = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : { uid: process.getuid(), gid: process.getgid() };
process.setgid(gid);
process.setuid(uid);
console.log(process.getuid() === uid, process.geteuid() === uid, process.getgid() === gid, process.getegid() === gid);
attempt("back to root:", () => process.setuid("root"));
attempt("root's groups:", () => process.initgroups("root", 0));
