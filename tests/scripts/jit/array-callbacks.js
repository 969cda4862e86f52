// Inlined array methods, with callbacks that change the array, and receivers that are not ordinary.
const warm = require("./warm.js");

let meddle = () => {};
const visit = (n, i, array) => (meddle(array, i), n);
function all(make) {
  const seen = [];
  make().forEach((n, i, array) => seen.push(visit(n, i, array)));
  return [
    seen,
    make().map((n, i, array) => visit(n, i, array) * 2),
    make().filter((n, i, array) => visit(n, i, array) % 2),
    make().some((n, i, array) => visit(n, i, array) > 3),
    make().every((n, i, array) => visit(n, i, array) < 4),
    make().reduce((sum, n, i, array) => sum + visit(n, i, array), 0),
    make().find((n, i, array) => visit(n, i, array) === 3),
    make().findIndex((n, i, array) => visit(n, i, array) === undefined),
  ];
}
const plain = () => [1, 2, 3, 4];
const report = (make) => console.log(JSON.stringify(all(make)));
warm(() => all(plain), 1600);
report(plain);
for (meddle of [(array) => array.pop(), (array) => array.push(9), (array, i) => delete array[i + 1], Object.freeze]) report(plain);
meddle = () => {};
report(() => [1, , 3.5, "4"]);
class Special extends Array {}
console.log(all(() => Special.of(1, 2))[1] instanceof Special);
