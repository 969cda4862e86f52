// Methods that skip holes take time proportional to the number of elements, not to the length.
function createSparse() {
  const array = [];
  for (const [index, value] of [[4e9, "d"], [7, "b"], [3e9, NaN], [2 ** 31, "a"], [0, undefined]]) array[index] = value;
  array.name = "not an element";
  return array;
}
const show = (array) => console.log(array.length, Object.entries(array).join(" "));
show(createSparse().concat([1]));
show([0].concat(createSparse()));
show(createSparse().slice(5, 3.5e9));
show(createSparse().sort());
const sparse = createSparse();
console.log(sparse.indexOf("a"), sparse.indexOf("b", 8), sparse.lastIndexOf("b"), sparse.lastIndexOf("d", -2));
console.log(sparse.includes(NaN), sparse.indexOf(NaN), sparse.includes(undefined, 1), sparse.indexOf(undefined, 1));
