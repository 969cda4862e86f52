// What any two threads can do, related or not: send by id, and share their environment variables.
"use strict";

const { process, observeEnvironment } = native("process");
const { setTimeout, clearTimeout } = native("timers").functions;
const { MessageChannel, publish, subscribe, receiveNow } = require("modules/messaging/messaging");

const errors = () => require("host/errors");
const inboxTopic = (threadId) => `thread ${threadId}`;
const openInbox = (threadId) => subscribe(inboxTopic(threadId));

/** Turns each letter into a `workerMessage` event, and tells the sender how that went. */
function serveInbox(inbox) {
  inbox.on("message", ({ source, value, reply }) => {
    try {
      reply.postMessage(process.emit("workerMessage", value, source) ? "HEARD" : "FAILED");
    } catch {
      reply.postMessage("ERRORED");
    }
    reply.close();
  });
  inbox.unref();
  return inbox;
}

let mainInbox;

const problems = {
  SAME_THREAD: "Cannot send a message to the same thread",
  FAILED: "Cannot find the destination thread or listener",
  ERRORED: "The destination thread threw an error while processing the message",
  TIMEOUT: "Sending a message to another thread timed out",
};
const problem = (kind) => errors().coded(Error, `ERR_WORKER_MESSAGING_${kind}`, problems[kind]);

async function postToThread(source, destination, value, transferList, timeout) {
  if (typeof transferList === "number") [transferList, timeout] = [[], transferList];
  if (timeout !== undefined) errors().validateNumber(timeout, "timeout", 0);
  if (destination === source) throw problem("SAME_THREAD");
  const { port1: answers, port2: reply } = new MessageChannel();
  if (!publish(inboxTopic(destination), { source, value, reply }, [reply, ...(transferList ?? [])]))
    throw problem("FAILED");
  const { promise, resolve } = Promise.withResolvers();
  const timer = timeout === undefined ? undefined : setTimeout(resolve, timeout, "TIMEOUT");
  answers.once("message", resolve).once("close", () => resolve("FAILED"));
  const outcome = await promise;
  clearTimeout(timer);
  answers.close();
  if (outcome !== "HEARD") throw problem(outcome);
}

let environmentTopic;

/** Every change goes to the topic and is made when it comes back, so that all threads make them in one order. */
function joinEnvironment({ topic, port }) {
  const { env } = process;
  environmentTopic = topic;
  observeEnvironment(env, (...change) => {
    if (change.length) publish(topic, change);
    for (let next; (next = receiveNow(port));) {
      const [name, value] = next.message;
      if (value === undefined) delete env[name];
      else env[name] = value;
    }
  });
}

/** Gives what a new worker passes to joinEnvironment. It hears of every change from now on. */
function shareEnvironment() {
  if (!environmentTopic) {
    const topic = `environment ${require("worker_threads").threadId}`;
    joinEnvironment({ topic, port: subscribe(topic) });
  }
  return { topic: environmentTopic, port: subscribe(environmentTopic) };
}

Object.assign(exports, {
  OUTPUTS: ["stdout", "stderr"],
  openInbox,
  serveInbox,
  openMainInbox: () => (mainInbox ??= serveInbox(openInbox(0))),
  postToThread,
  joinEnvironment,
  shareEnvironment,
  closeQuietly: (fd) => {
    try {
      require("fs").closeSync(fd);
    } catch (error) {
      if (error.code !== "EBADF") throw error;
    }
  },
});
