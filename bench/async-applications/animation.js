// Sprites follow scripts written as generators, which are stepped once a frame and sometimes interrupted.
function* tween(sprite, key, to, frames) {
  const from = sprite[key];
  for (let done = 0; done < frames; ) {
    done += yield;
    sprite[key] = from + (to - from) * Math.min(done / frames, 1);
  }
}
function* together(...scripts) {
  for (let elapsed; (scripts = scripts.filter((script) => !script.next(elapsed).done)).length > 0; ) elapsed = yield;
}
function* patrol(sprite) {
  for (let lap = 0; ; lap++) {
    try {
      yield* tween(sprite, "x", (lap * 37) % 200, 8);
      yield* together(tween(sprite, "y", lap % 50, 5), tween(sprite, "alpha", lap % 2, 9));
    } catch (damage) {
      sprite.hits += damage;
    }
  }
}
const sprites = Array.from({ length: 400 }, (_, x) => ({ x, y: 0, alpha: 1, hits: 0 }));
const scripts = sprites.map(patrol);
for (let frame = 0; frame < 8000; frame++) {
  for (const script of scripts) script.next(1);
  scripts[(frame * 7) % scripts.length].throw(1);
}
console.log(Math.round(sprites.reduce((sum, { x, y, hits }) => sum + x + y + hits, 0)));
