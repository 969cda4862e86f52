// The histograms of perf_hooks. Values are counted in buckets of a few significant figures, so memory stays bounded.
// That memory is shared, so a histogram that is sent to another thread is the same one there.
"use strict";

const { now } = native("engine");
const { setInterval, clearInterval } = native("timers").functions;
const errors = require("host/errors");
const { kInspect } = require("host/tools");

/** The cells of a histogram: these figures, and from BUCKETS on the counts. BITS is the precision of a bucket. */
const [BITS, HIGHEST, COUNT, EXCEEDS, MIN, MAX, BUCKETS] = Array(7).keys();
const NO_MINIMUM = 2 ** 63;
const kCells = Symbol("cells");
const permit = Symbol("permit");

/** Small values have a bucket each. After those, each doubling of the value gets the same number of buckets. */
function bucketOf(value, bits) {
  const shift = Math.max(Math.floor(Math.log2(value)) + 1 - bits, 0);
  return shift * 2 ** (bits - 1) + Math.floor(value / 2 ** shift);
}

function lowestIn(bucket, bits) {
  const shift = Math.max(Math.floor(bucket / 2 ** (bits - 1)) - 1, 0);
  return (bucket - shift * 2 ** (bits - 1)) * 2 ** shift;
}

function createCells(figures = 3, highest = Number.MAX_SAFE_INTEGER) {
  const bits = Math.ceil(Math.log2(2 * 10 ** figures));
  const cells = new Float64Array(new SharedArrayBuffer(8 * (BUCKETS + bucketOf(highest, bits) + 1)));
  return Object.assign(cells, { [BITS]: bits, [HIGHEST]: highest, [MIN]: NO_MINIMUM });
}

function tally(cells, value, count = 1) {
  if (value > cells[HIGHEST]) return void (cells[EXCEEDS] += count);
  cells[BUCKETS + bucketOf(value, cells[BITS])] += count;
  cells[COUNT] += count;
  cells[MIN] = Math.min(cells[MIN], value);
  return void (cells[MAX] = Math.max(cells[MAX], value));
}

/** [value, count] for each bucket in use, in order. */
function* rowsOf(cells) {
  const bits = cells[BITS];
  for (let bucket = 0, last = bucketOf(cells[MAX], bits); bucket <= last; bucket++) {
    const count = cells[BUCKETS + bucket];
    if (count) yield [Math.max(lowestIn(bucket, bits), cells[MIN]), count];
  }
}

class Histogram {
  constructor(key, cells) {
    if (key !== permit) throw errors.ERR_ILLEGAL_CONSTRUCTOR();
    this[kCells] = cells;
  }

  #average(term) {
    return rowsOf(this[kCells]).reduce((sum, [value, count]) => sum + term(value) * count, 0) / this.count;
  }

  get mean() {
    return this.#average((value) => value);
  }

  get stddev() {
    const { mean } = this;
    return Math.sqrt(this.#average((value) => (value - mean) ** 2));
  }

  percentile(percent) {
    errors.validateNumber(percent, "percentile");
    if (!(percent > 0 && percent <= 100)) throw errors.ERR_OUT_OF_RANGE("percentile", "> 0 && <= 100", percent);
    let left = Math.round((this.count * percent) / 100);
    if (left === this.count) return this.max;
    return rowsOf(this[kCells]).find(([, count]) => (left -= count) <= 0)?.[0] ?? this.max;
  }

  get percentiles() {
    const { count, min, max } = this;
    const rows = new Map(count ? [[0, min]] : []);
    // Each row halves the distance to the top, until one has reached it.
    for (let rest = 50, value = min; value < max; rest /= 2) {
      value = this.percentile(100 - rest);
      rows.set(100 - rest, value);
    }
    return rows.set(100, max);
  }

  percentileBigInt(percent) {
    return BigInt(this.percentile(percent));
  }

  get percentilesBigInt() {
    return new Map(this.percentiles.entries().map(([percent, value]) => [percent, BigInt(value)]));
  }

  reset() {
    this[kCells].fill(0, COUNT)[MIN] = NO_MINIMUM;
  }

  toJSON() {
    const { count, min, max, mean, exceeds, stddev, percentiles } = this;
    return { count, min, max, mean, exceeds, stddev, percentiles: Object.fromEntries(percentiles) };
  }

  [kInspect](depth, options, inspect) {
    if (depth !== null && depth < 0) return this;
    return `Histogram ${inspect({ ...this.toJSON(), percentiles: this.percentiles }, options)}`;
  }
}

for (const [name, cell] of Object.entries({ count: COUNT, min: MIN, max: MAX, exceeds: EXCEEDS })) {
  Object.defineProperties(Histogram.prototype, {
    [name]: {
      get() {
        return this[kCells][cell];
      },
    },
    [`${name}BigInt`]: {
      get() {
        return this[name] === NO_MINIMUM ? BigInt(NO_MINIMUM) - 1n : BigInt(this[name]);
      },
    },
  });
}

function toInteger(value, name, min, max) {
  const number = typeof value === "bigint" ? Number(value) : value;
  errors.validateInteger(number, name, min, max);
  return number;
}

const nanosecondsSince = (time) => Math.ceil((now() - time) * 1e6);

class RecordableHistogram extends Histogram {
  #lastTime;

  record(value) {
    tally(this[kCells], toInteger(value, "val", 1));
  }

  recordDelta() {
    if (this.#lastTime !== undefined) tally(this[kCells], nanosecondsSince(this.#lastTime));
    this.#lastTime = now();
  }

  add(other) {
    if (!(other instanceof RecordableHistogram))
      throw errors.ERR_INVALID_ARG_TYPE("other", "RecordableHistogram", other);
    for (const [value, count] of [...rowsOf(other[kCells])]) tally(this[kCells], value, count);
  }
}

class IntervalHistogram extends Histogram {
  #resolution;
  #timer;

  constructor(key, resolution) {
    super(key, createCells());
    this.#resolution = resolution;
  }

  enable() {
    if (this.#timer) return false;
    let last = now();
    const sample = () => {
      tally(this[kCells], nanosecondsSince(last));
      last = now();
    };
    this.#timer = setInterval(sample, this.#resolution).unref();
    return true;
  }

  disable() {
    const wasEnabled = this.#timer !== undefined;
    clearInterval(this.#timer);
    this.#timer = undefined;
    return wasEnabled;
  }

  [Symbol.dispose]() {
    this.disable();
  }
}

Object.assign(exports, {
  createHistogram(options = {}) {
    errors.validateObject(options, "options");
    const { lowest = 1, highest = Number.MAX_SAFE_INTEGER, figures = 3 } = options;
    const limit = toInteger(highest, "options.highest", 2 * toInteger(lowest, "options.lowest", 1));
    errors.validateInteger(figures, "options.figures", 1, 5);
    return new RecordableHistogram(permit, createCells(figures, limit));
  },

  monitorEventLoopDelay(options = {}) {
    errors.validateObject(options, "options");
    const { resolution = 10 } = options;
    errors.validateInteger(resolution, "options.resolution", 1);
    if (options.samplePerIteration) throw errors.ERR_NOT_SUPPORTED("options.samplePerIteration");
    return new IntervalHistogram(permit, resolution);
  },

  // For the structured clone.
  Histogram,
  pack: (histogram) => [histogram[kCells].buffer, histogram instanceof RecordableHistogram],
  unpack: (buffer, isRecordable) =>
    new (isRecordable ? RecordableHistogram : Histogram)(permit, new Float64Array(buffer)),
});
