export * from "./counter.mjs";
export * as cycle from "./cycle.mjs";
