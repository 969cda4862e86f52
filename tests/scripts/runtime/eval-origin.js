// Frames of code compiled by eval or Function have an eval origin that names the calling function.
// modes: default
const normalizeLocation = (text) => String(text).replaceAll(__filename, 'FILE').replace(/FILE:\d+:\d+/g, 'FILE');
function captureCallSite() {
  Error.prepareStackTrace = (error, callSites) => callSites;
  const callSite = new Error().stack[1];
  Error.prepareStackTrace = undefined;
  return callSite;
}
function printCallSite(label, callSite) {
  console.log(label, callSite.isEval(), callSite.getFileName(), callSite.getLineNumber(), normalizeLocation(callSite.getEvalOrigin()));
}
function compileTemplate() {
  return eval('\n\n(function renderTemplate(callback) { return callback(); })');
}
function compileExpression() {
  return new Function('callback', 'return callback();');
}
printCallSite('eval', compileTemplate()(captureCallSite));
printCallSite('Function', compileExpression()(captureCallSite));
const getCallerFrame = () => new Error().stack.split('\n')[2].trim();
console.log(normalizeLocation(compileTemplate()(getCallerFrame)));
console.log(normalizeLocation(compileExpression()(getCallerFrame)));
