// Async functions as a compiler emits them for ES2015: a fresh generator function at each call.
function awaiter(self, body) {
  return new Promise((resolve, reject) => {
    const generator = body.apply(self, []);
    const advance = (method) => (input) => {
      try {
        const { done, value } = generator[method](input);
        if (done) resolve(value);
        else (value instanceof Promise ? value : Promise.resolve(value)).then(onValue, onError);
      } catch (error) {
        reject(error);
      }
    };
    const onValue = advance("next");
    const onError = advance("throw");
    onValue();
  });
}
class Inventory {
  stock = [5, 3, 8, 1];
  count(item) {
    return awaiter(this, function* () {
      yield null;
      return this.stock[item % 4];
    });
  }
  order(items) {
    return awaiter(this, function* () {
      let total = 0;
      for (const item of items) total += yield this.count(item);
      return total;
    });
  }
}
awaiter(undefined, function* () {
  const inventory = new Inventory();
  let sum = 0;
  for (let i = 0; i < 100000; i++) sum += yield inventory.order([i, i + 1, i * 3]);
  console.log(sum);
});
