// A pull parser for markup: one generator finds tokens, and another turns them into paths and text.
function* tokens(text) {
  for (let at = 0; at < text.length; ) {
    const isTag = text[at] === "<";
    const end = text.indexOf(isTag ? ">" : "<", at);
    if (!isTag) yield { type: "text", value: text.slice(at, end) };
    else if (text[at + 1] === "/") yield { type: "close", value: text.slice(at + 2, end) };
    else yield { type: "open", value: text.slice(at + 1, end) };
    at = isTag ? end + 1 : end;
  }
}
function* element(source, path) {
  for (let step = source.next(); !step.done; step = source.next()) {
    const { type, value } = step.value;
    if (type === "close") return;
    if (type === "open") yield* element(source, [...path, value]);
    else yield [path, value];
  }
}
const item = (i) => `<item><title>Item ${i}</title><price>${i % 40}</price><tags><tag>a</tag><tag>b</tag></tags></item>`;
const feed = `<feed>${Array.from({ length: 500 }, (_, i) => item(i)).join("")}</feed>`;
let sum = 0;
for (let round = 0; round < 400; round++) {
  for (const [path, text] of element(tokens(feed), [])) sum += path.at(-1) === "price" ? Number(text) : path.length;
}
console.log(sum);
