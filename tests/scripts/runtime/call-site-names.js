// getTypeName, getFunctionName and getMethodName describe the receiver, the function and the property that holds it.
// modes: default
function printCaller(label) {
  Error.prepareStackTrace = (error, callSites) => callSites;
  const callSite = new Error().stack[1];
  Error.prepareStackTrace = undefined;
  console.log(label, callSite.getTypeName(), callSite.getFunctionName(), callSite.getMethodName(), callSite.isToplevel());
}
class Queue {
  addItem() { printCaller('method'); }
  static createQueue() { printCaller('static method'); }
  get itemCount() { printCaller('getter'); return 0; }
  runCallback(callback) { callback.call(this); }
}
class PriorityQueue extends Queue {}
function removeItem() { printCaller('function'); }
Queue.prototype.dequeue = removeItem;
const queue = Queue.createQueue() ?? new Queue();
queue.addItem();
new PriorityQueue().addItem();
queue.itemCount;
queue.dequeue();
queue.runCallback(function () { printCaller('anonymous callback'); });
queue.runCallback(function onReady() { printCaller('named callback'); });
(function () { 'use strict'; printCaller('no receiver'); })();
