// The generators in the middle of a `yield*` chain count as running, and can be advanced by someone else.
function* leaf() {
  try {
    yield 1;
    try {
      middle.next();
    } catch (error) {
      yield error.message;
    }
    yield 3;
    yield 4;
  } finally {
    yield "cleaning";
  }
}
function* wrap(inner, name) {
  try {
    return yield* inner;
  } finally {
    console.log("leaving", name);
  }
}
const middle = wrap(leaf(), "middle");
const top = wrap(middle, "top");
console.log(top.next(), top.next(), middle.next(), top.next());
console.log(top.return("sent"), top.next(), top.next());

const result = { value: "untouched", done: false };
const foreign = { [Symbol.iterator]: () => ({ next: () => result }) };
console.log(wrap(wrap(foreign)).next() === result);

function* nest(depth) {
  return depth === 0 ? yield "bottom" : 1 + (yield* nest(depth - 1));
}
const deep = nest(2000);
console.log(deep.next(), deep.next(0));
