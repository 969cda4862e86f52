// Cells hold async formulas. A change drops the results that depended on it.
class Sheet {
  #cells = new Map();
  set(name, formula) {
    this.#drop(name);
    this.#cells.set(name, { formula, result: undefined, readers: new Set() });
  }
  #drop(name) {
    const cell = this.#cells.get(name);
    if (!cell?.result) return;
    cell.result = undefined;
    for (const reader of cell.readers) this.#drop(reader);
    cell.readers.clear();
  }
  get(name, reader) {
    const cell = this.#cells.get(name);
    if (reader) cell.readers.add(reader);
    return (cell.result ??= cell.formula((other) => this.get(other, name)));
  }
}
const sheet = new Sheet();
for (let row = 0; row < 40; row++) {
  sheet.set(`A${row}`, async () => row);
  sheet.set(`B${row}`, async (read) => (await read(`A${row}`)) * 2 + (row ? await read(`B${row - 1}`) : 0));
}
sheet.set("total", async (read) => {
  const values = await Promise.all(Array.from({ length: 40 }, (_, row) => read(`B${row}`)));
  return values.reduce((a, b) => a + b);
});
async function main() {
  let sum = 0;
  for (let edit = 0; edit < 20000; edit++) {
    sheet.set(`A${edit % 40}`, async () => edit % 17);
    sum += await sheet.get("total");
  }
  console.log(sum);
}
main();
