// Small BigInts are added and multiplied as machine words, up to the edge.
const edges = [0n, -1n, 7n, 2n ** 32n, 2n ** 63n - 1n, -(2n ** 63n) + 1n, -(2n ** 63n), 2n ** 63n];
for (const a of edges) console.log(edges.map((b) => [a + b, a - b, a * b, b && a / b, b && a % b].map((n) => n % 1009n)).join(" "));
