// One piece of code can make methods for different keys, and each has its own name.
const keys = [Symbol.iterator, Symbol.iterator, Symbol.dispose, Symbol("Symbol.iterator!"), Symbol(), "a", Symbol.iterator];
const methods = keys.map((key) => ({ [key]() {} })[key]);
const classes = keys.map((key) => ({ [key]: class {} })[key]);
const getters = keys.map((key) => Object.getOwnPropertyDescriptor({ get [key]() {} }, key).get);
for (const list of [methods, classes, getters]) console.log(list.map((each) => each.name).join("|"));
