// toLocaleString reuses a formatter only for equal arguments.
const options = { maximumFractionDigits: 1 };
const locales = ["de-DE"];
const printNumber = () => console.log((1234.567).toLocaleString(locales, options));
printNumber();
options.maximumFractionDigits = 2;
printNumber();
locales[0] = "en-US";
printNumber();
Object.defineProperty(Object.prototype, "useGrouping", { value: false, configurable: true });
printNumber();
delete Object.prototype.useGrouping;
printNumber();
let digitCount = 0;
Object.defineProperty(options, "maximumFractionDigits", { get: () => digitCount++ });
printNumber();
printNumber();
console.log(Array.from({ length: 40 }, (_, index) => (1).toLocaleString("en", { minimumIntegerDigits: 1 + (index % 20), useGrouping: false }).length).join());

const date = new Date(Date.UTC(2021, 6, 9));
for (const fields of [{}, { dateStyle: "short" }, { dateStyle: "medium" }, { month: "numeric", day: "numeric" }, { year: "2-digit", month: "2-digit" }])
  console.log(date.toLocaleDateString("en-CA", { timeZone: "UTC", ...fields }));
