// A module that awaits holds up its importers and not its siblings, and a failure is remembered.
import "./parts/after-slow.mjs";
import "./parts/sibling.mjs";

const failure = () => import("./parts/fails.mjs").catch((error) => error);
const first = await failure();
console.log(first.message, first === (await failure()));
