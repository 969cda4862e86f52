// The text of a frame names the receiver's class, the key that holds the function, and the origin of evaluated code.
// modes: default
const printCaller = () => console.log(new Error().stack.split("\n")[2].replaceAll(__filename, "FILE"));
printCaller();
const object = { method() { printCaller(); }, arrow: () => printCaller(), get value() { return printCaller(); }, ["a b"]() { printCaller(); } };
object.method(), object.arrow(), object.value, object["a b"]();
function Legacy() { printCaller(); }
Legacy.prototype.method = function () { printCaller(); };
new Legacy().method();
object.alias = Legacy;
object.alias();
class Base { static create() { printCaller(); } method() { printCaller(); } #hidden() { printCaller(); } callHidden() { this.#hidden(); } }
class Derived extends Base {}
Derived.create(), new Derived().callHidden(), (0, new Derived().method)();
const throwingHandler = new Proxy({}, { get: () => () => { throw new Error("a trap ran"); } });
for (const receiver of [1, "", Object.create(null), new Proxy({}, throwingHandler), [], new Map(), { [Symbol.toStringTag]: "Tag" }, globalThis])
  Legacy.call(receiver);
Object.defineProperty(Legacy, "name", { value: "Renamed" })();
(0, eval)("(callback) => callback()")(printCaller);
eval('eval("(function inner() { printCaller(); })")')();
eval("(function named() { printCaller(); })\n//# sourceURL=generated.js")();
new Function("callback", "callback()").call(object, printCaller);
function getOwnSite() {
  Error.prepareStackTrace = (error, sites) => sites;
  const [site] = new Error().stack;
  Error.prepareStackTrace = undefined;
  return site;
}
const site = getOwnSite.call(object);
console.log(site.getThis() === object, site.getFunction() === getOwnSite, site.getEnclosingLineNumber(), site.getEnclosingColumnNumber());
const createCapture = () => (boundary) => { const holder = {}; Error.captureStackTrace(holder, boundary); return holder.stack; };
console.log(createCapture()(createCapture()));
Error.stackTraceLimit = undefined;
console.log(new Error().stack);
Error.stackTraceLimit = 150;
const countLines = (depth) => (depth ? countLines(depth - 1) : new Error().stack.split("\n").length);
console.log(countLines(300));
async function fail() { await null; throw new Error(); }
async function awaitAll() { await Promise.all([1, fail()]); }
awaitAll().catch((error) => console.log(error.stack.match(/async Promise.*/)[0]));
