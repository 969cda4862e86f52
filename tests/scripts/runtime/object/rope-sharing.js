// Strings that grew from one prefix share its storage, and none may see another's tail.
let prefix = "x".repeat(30);
const branches = [];
for (let i = 0; i < 200; i++) {
  prefix += i % 50 === 49 ? "✓" : "y";
  prefix.charCodeAt(0);
  const branch = `${prefix}<${i}>`;
  branch.charCodeAt(0);
  branches.push([branch, prefix.length]);
}
console.log(branches.every(([branch, length], i) => branch === `${prefix.slice(0, length)}<${i}>`));
const table = { [prefix]: "found" };
console.log(table[prefix.split("").join("")], (prefix + prefix).lastIndexOf(prefix));
