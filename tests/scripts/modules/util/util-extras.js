// MIME types, differences, coloured patterns, Windows paths, and performance entries.
const { MIMEType, diff, inspect, format } = require("node:util");
const { pathToFileURL, fileURLToPath } = require("node:url");

const type = new MIMEType(' Text/HTML ; Charset="utf\\-8" junk;bad name=1;empty=;charset=other; q=a b ');
type.params.set("title", 'say "hi"');
console.log(type.essence, [...type.params], JSON.stringify(type));
for (const text of ["text", "te xt/html", "text/"]) {
  try {
    new MIMEType(text);
  } catch (error) {
    console.log(error.message);
  }
}
console.log(JSON.stringify([diff("12345678", "12!!5!7*"), diff(["a", "b"], ["b", "c"]), diff("", "a"), diff("a", "a")]));
console.log(JSON.stringify(inspect(/^(?<n>[a-z]{1,3})\k<n>|\p{L}+$/u, { colors: true })));
console.log(Object.setPrototypeOf(new (class Lost {})(), null), format("%o", [1]));
for (const path of ["C:\\dir\\a b#", "\\\\server\\share\\"]) {
  const url = pathToFileURL(path, { windows: true });
  console.log(url.href, fileURLToPath(url, { windows: true }));
}

const histogram = require("node:perf_hooks").createHistogram({ highest: 1000 });
for (const value of [1, 2, 3, 10, 1e6]) structuredClone(histogram).record(value);
console.log(histogram.count, histogram.exceeds, histogram.min, histogram.max, histogram.mean, histogram.percentile(50));

console.log(performance.nodeTiming.loopStart, performance.eventLoopUtilization());
performance.setResourceTimingBufferSize(1);
performance.addEventListener("resourcetimingbufferfull", () => {
  performance.clearResourceTimings();
  setImmediate(() => console.log(performance.getEntriesByType("resource").map(({ name, duration }) => [name, duration])));
}, { once: true });
for (const name of ["first", "second"])
  performance.markResourceTiming({ startTime: 1, endTime: 3 }, name, "fetch", globalThis, "", {}, 200);
