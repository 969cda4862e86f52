// Garbage collection of an open FileHandle closes its descriptor and raises ERR_INVALID_STATE.
// modes: default
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const HANDLE_COUNT = 100;
const countDescriptors = () => fs.readdirSync("/proc/self/fd").length;

async function openHandles() {
  for (let index = 0; index < HANDLE_COUNT; index++) await fs.promises.open(import.meta.filename);
}

if (globalThis.gc) {
  const errorCodes = new Set();
  process.on("uncaughtException", (error) => errorCodes.add(error.code));
  const initialCount = countDescriptors();
  await openHandles();
  for (let round = 0; round < 10; round++) {
    gc();
    await sleep(10);
  }
  console.log("more than half closed:", countDescriptors() - initialCount < HANDLE_COUNT / 2);
  console.log("error codes:", [...errorCodes]);
} else {
  process.exitCode = spawnSync(process.execPath, ["--expose-gc", import.meta.filename], { stdio: "inherit" }).status;
}
