// exec() collects stdout until the pipe closes, also when child.kill() was called before the shell exited.
// modes: default
const { exec } = require("node:child_process");

const command = `trap '(sleep 0.3; echo cleanup finished) & exit 0' TERM; echo started; while :; do sleep 0.05; done`;
const child = exec(command, (error, stdout) => {
  console.log("error:", error);
  console.log("stdout:", JSON.stringify(stdout));
});
child.stdout.once("data", () => child.kill("SIGTERM"));
