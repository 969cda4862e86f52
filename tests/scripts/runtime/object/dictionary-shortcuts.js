"use strict";
// Dictionaries are filled and read by shortcuts, which must notice whatever stands in the way.
const filled = (object = {}) => {
  for (let i = 0; i < 40; i++) object[`k${i}`] = i;
  return object;
};
const assign = (object, key) => {
  try {
    object[key] = "set";
    return Object.hasOwn(object, key);
  } catch (error) {
    return error.name;
  }
};
console.log(assign(filled(), "new"), assign(filled(), 99), assign(filled(), "__proto__"), assign(filled(), "toString"));
console.log(assign(Object.preventExtensions(filled()), "new"), assign(filled({ __proto__: null }), "__proto__"));
console.log(assign(filled({ __proto__: Object.freeze({ fixed: 1, 99: 1 }) }), "fixed"));
for (const key of ["caught", 99]) {
  Object.defineProperty(Object.prototype, key, { set: (value) => console.log("setter", value), configurable: true });
  console.log(assign(filled(), key));
  delete Object.prototype[key];
}

const changing = () => {
  const object = filled();
  delete object.k3;
  Object.defineProperty(object, "k1", {
    get() {
      delete object.k2;
      object.k5 = "changed";
      Object.defineProperty(object, "k6", { enumerable: false });
      Object.defineProperty(object, "k7", { get: () => "got" });
      return "first";
    },
  });
  return object;
};
console.log(Object.values(changing()).slice(0, 7).join(), JSON.stringify(changing()).slice(0, 70));

const byNumber = {};
for (let i = 5; i < 50; i++) byNumber[i] = i * 2;
delete byNumber[5];
delete byNumber[20];
byNumber[20] = "again";
console.log(byNumber[4], byNumber[5], byNumber[6], byNumber[20], byNumber[49], byNumber[50], Object.values(byNumber).slice(13, 16));
