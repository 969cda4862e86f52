export let count = 0;
export const increment = () => ++count;
export { count as "a string" };
export default function () {}
