// $262.agent, on workers. Both sides poll, since the conformance suite's calls block.
"use strict";

const { Worker, MessageChannel, receiveMessageOnPort, workerData } = require("worker_threads");
const { sleep, write } = native("engine");

const agents = [];
const monotonicNow = () => Number(native("process").process.hrtime.bigint()) / 1e6;

function waitFor(port) {
  for (;;) {
    const received = receiveMessageOnPort(port);
    if (received) return received.message;
    sleep(1);
  }
}

function start(source) {
  const [commands, reports] = [new MessageChannel(), new MessageChannel()];
  const far = { commands: commands.port2, reports: reports.port2 };
  const worker = new Worker(source, {
    eval: true,
    [Symbol.for("bide.test262Agent")]: true,
    workerData: far,
    transferList: Object.values(far),
  });
  worker.on("error", (error) => write(2, `${error}\n`)).unref();
  agents.push({ commands: commands.port1, reports: reports.port1 });
  waitFor(commands.port1);
}

function broadcast(buffer, id) {
  for (const { commands } of agents) commands.postMessage([buffer, id]);
  for (const { commands } of agents) waitFor(commands);
}

function getReport() {
  for (const { reports } of agents) {
    const received = receiveMessageOnPort(reports);
    if (received) return received.message;
  }
  return null;
}

function receiveBroadcast(callback) {
  const [buffer, id] = waitFor(workerData.commands);
  workerData.commands.postMessage("received");
  callback(buffer, id);
}

if (workerData) {
  workerData.commands.postMessage("started");
  Object.assign(exports, {
    receiveBroadcast,
    report: (text) => workerData.reports.postMessage(`${text}`),
    leaving() {},
  });
} else {
  Object.assign(exports, { start, broadcast, getReport });
}
Object.assign(exports, { sleep, monotonicNow });
