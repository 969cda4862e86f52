// Live bindings, cycles, namespaces and what a failed link says.
import anonymous, { count, increment } from "./parts/counter.mjs";
import * as barrel from "./parts/barrel.mjs";

export function hoisted() {
  return "hoisted";
}
export const late = 1;

increment();
console.log(count, barrel.count, barrel["a string"], anonymous.name, barrel.cycle.seen, this);
console.log(Reflect.ownKeys(barrel), Reflect.set(barrel, "count", 5), (await import("./parts/counter.mjs")).count);
try {
  count = 2;
} catch (error) {
  console.log(error.message);
}
await import("./parts/missing-name.mjs").catch((error) => console.log(error.message));
