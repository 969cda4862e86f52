// Helpers use the real built-ins even where the program has its own of the same names.
const Promise = 'mine', Symbol = 'mine', Object = 'mine', TypeError = 'mine';
export default async function* () { yield await [Promise, Symbol, Object, TypeError]; }
export async function main() {
  for await (const item of (async function* () { yield* [1, 2]; })()) console.log(item);
  await (async () => { for await (const item of 5) console.log(item); })().catch((error) => console.log(error.name));
}
main();
