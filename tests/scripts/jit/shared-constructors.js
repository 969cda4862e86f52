// Compiled code predicts the shape of a new object inside a constructor that many classes share. Each case here makes
// that prediction wrong, at once or after the code is hot.
class Base {
  #serial;
  constructor(n) {
    this.#serial = n;
    if (n % 1000 === 999) this.rare = true;
    this.prepare(n);
    this.a = n;
    this.b = this.a + 1;
  }
  prepare() {}
  get serial() {
    return this.#serial;
  }
}

const bodies = [
  "",
  "prepare(n) { this.early = n; }",
  "prepare(n) { if (n & 1) Object.assign(this, { odd: n }); }",
  "prepare(n) { if (n > 2500) Object.defineProperty(this, 'a', { get: () => -1, set() {} }); }",
  "prepare(n) { if (n > 2500) this[0] = n; }",
  "set a(n) { this.twice = n * 2; } get a() { return this.twice; }",
  "prepare() { this.b = 0; this.c = 0; delete this.b; }",
  "field = 1;",
];
const classes = bodies.map((body) => new Function("Base", `return class extends Base { ${body} }`)(Base));
const makers = classes.map((Class) => new Function("Class", "return (n) => new Class(n)")(Class));

function summarize() {
  for (const make of makers) {
    const totals = {};
    for (let n = 0; n < 3000; n++) {
      const object = make(n);
      const keys = Object.keys(object).join();
      totals[keys] = (totals[keys] ?? 0) + object.b + object.serial;
    }
    console.log(JSON.stringify(totals));
  }
}

summarize();
Object.defineProperty(Base.prototype, "b", { get: () => 7, set() {} });
summarize();
