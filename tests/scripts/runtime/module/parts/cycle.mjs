import { hoisted, late } from "../bindings.mjs";

export const seen = [hoisted()];
try {
  seen.push(late);
} catch (error) {
  seen.push(error.name);
}
