// Objects that meet the same delete again share a shape. Each must keep its other values, their order and attributes.
const names = [..."abcdefghij"];
let wrong = 0;
for (let round = 0; round < 3; round++) {
  for (let size = 2; size <= names.length; size++) {
    for (const gone of names.slice(0, size)) {
      const object = {};
      for (const name of names.slice(0, size)) object[name] = [name];
      delete object[gone];
      object.last = ["last"];
      const expected = [...names.slice(0, size).filter((name) => name !== gone), "last"];
      if (gone in object || Object.entries(object).join() !== expected.map((name) => [name, name]).join()) wrong++;
    }
  }
}
console.log(wrong);

class Account {
  first = 1;
  #secret = 2;
  constructor() {
    Object.defineProperty(this, "hidden", { get: () => this.#secret });
    this.last = 3;
  }
}
for (let round = 0; round < 2; round++) {
  const account = new Account();
  const seen = [];
  for (const key in account) seen.push(key, delete account.first, account.last);
  console.log(seen.join(), account.hidden, Object.keys(account));
}
