// Listeners that come and go during a dispatch, and targets that EventTarget's constructor never saw.
const { getEventListeners } = require("node:events");

const heard = [];
const note = (name) => () => heard.push(name);
const report = (title) => console.log(title, heard.splice(0).join());

const target = new EventTarget();
const [b, c, late] = ["b", "c", "late"].map(note);
function a() {
  heard.push("a");
  for (const listener of [a, b, c]) target.removeEventListener("x", listener);
  target.addEventListener("x", late);
  target.addEventListener("x", b);
}
for (const listener of [a, b, c, note("d"), b]) target.addEventListener("x", listener);
target.dispatchEvent(new Event("x"));
report("changed");
target.dispatchEvent(new Event("x"));
report("again");

const nested = new EventTarget();
nested.addEventListener("y", () => nested.dispatchEvent(new Event("y")), { once: true });
nested.addEventListener("y", note("once"), { once: true });
nested.addEventListener("z", note("other"));
nested.dispatchEvent(new Event("y"));
nested.addEventListener("y", note("back"));
for (const type of ["y", "z"]) nested.dispatchEvent(new Event(type));
report("nested");

const controller = new AbortController();
const signalled = new EventTarget();
signalled.addEventListener("x", b, { signal: controller.signal });
signalled.removeEventListener("x", b);
signalled.addEventListener("x", c);
controller.abort();
console.log(getEventListeners(signalled, "x").length);

new Proxy(signalled, {}).dispatchEvent(new Event("x"));
report("proxy");

const event = new CustomEvent("x", { detail: 0 });
signalled.addEventListener("x", () => console.log(event.composedPath()[0] === signalled, event.eventPhase));
signalled.dispatchEvent(event);
console.log(event.composedPath(), event.detail, new CustomEvent("x").detail);
