// A cache that serves stale entries while one refresh for each key is under way.
let clock = 0;
let loads = 0;
async function loadProfile(id) {
  loads++;
  const [user, settings] = await Promise.all([Promise.resolve({ id }), (async () => ({ theme: id % 3 }))()]);
  return { ...user, ...settings, loadedAt: clock };
}
function cached(load, { fresh, stale }) {
  const entries = new Map();
  function refresh(key, entry) {
    entry.pending ??= load(key).then((value) => {
      Object.assign(entry, { value, time: clock, pending: undefined });
      return value;
    });
    return entry.pending;
  }
  return async (key) => {
    if (!entries.has(key)) entries.set(key, { value: undefined, time: -Infinity, pending: undefined });
    const entry = entries.get(key);
    const age = clock - entry.time;
    if (age > stale) return refresh(key, entry);
    if (age > fresh) refresh(key, entry);
    return entry.value;
  };
}
const getProfile = cached(loadProfile, { fresh: 2000, stale: 6000 });
async function visitor(seed) {
  let sum = 0;
  for (let i = 0; i < 50000; i++) {
    clock++;
    seed = (seed * 75 + 74) % 65537;
    sum += (await getProfile(seed % 900)).theme;
  }
  return sum;
}
Promise.all(Array.from({ length: 40 }, (_, i) => visitor(i))).then((sums) => console.log(sums.reduce((a, b) => a + b), loads));
