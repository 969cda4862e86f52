// The error is made at 5:11, and `inner` is called at 9:10.
async function inner(items) {
  for (const item of items) {
    await item;
    throw new Error('€');
  }
}
function* outer() {
  return inner(yield);
}
const generator = outer();
generator.next();
generator.next([1]).value.catch((error) => console.log(error.stack));
