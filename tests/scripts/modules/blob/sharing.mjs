// A Blob of Blobs shares their bytes, and copies every other part.
const chunk = new Uint8Array(1);
let blob = new Blob([]);
for (let index = 0; index < 300; index++) blob = new Blob([blob, chunk.fill(97 + (index % 26))]);
for (const range of [[0, 3], [-3], [24, 29], [5, 2], [299, 400], [-400, 1]]) console.log(range, await blob.slice(...range).text());
console.log(await new Blob(["<", blob.slice(1, 9).slice(2, -2), new Blob([]), ">"]).text(), (await blob.bytes()).length);

let doubled = new Blob(["ab"]);
for (let index = 0; index < 10; index++) doubled = new Blob([doubled, doubled]);
console.log(doubled.size, await doubled.slice(1023, 1026).text());
console.log(JSON.stringify(await new Blob(["a\r\nb\n"], { endings: "native" }).text()));
