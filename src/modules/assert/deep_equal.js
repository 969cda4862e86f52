// Structural comparison, for `assert` and util.isDeepStrictEqual.
"use strict";

const { classOf, unbox, namedKeys, proxyDetails, comparePlain } = native("engine");
const { compare } = native("bytes");

const isObject = (value) => typeof value === "object" && value !== null;
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);
const tagOf = (value) => Object.prototype.toString.call(value);
const haveSameTag = (a, b) => a[Symbol.toStringTag] === b[Symbol.toStringTag] || tagOf(a) === tagOf(b);

function kindOf(value) {
  const kind = classOf(value);
  return kind === "Proxy" ? (Array.isArray(value) ? "Array" : "Object") : kind;
}

class Comparison {
  #open = []; // the objects being compared, in pairs
  #triesPlain;

  /** With `isPartial`, the second value need only be contained in the first. */
  constructor({ isStrict, isPartial = false, skipsPrototypes = false }) {
    this.isStrict = isStrict;
    this.isPartial = isPartial;
    this.skipsPrototypes = skipsPrototypes;
    this.#triesPlain = isStrict && !isPartial;
  }

  equal(a, b) {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) return !this.isStrict && !isObject(a) && !isObject(b) && a == b;
    if (this.#triesPlain) {
      const verdict = comparePlain(a, b);
      if (typeof verdict === "boolean") return verdict;
      if (verdict === null) this.#triesPlain = false;
    }
    if (
      this.isStrict &&
      !this.isPartial &&
      !this.skipsPrototypes &&
      Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)
    )
      return false;
    const kind = kindOf(a);
    if (kind !== kindOf(b) || !haveSameTag(a, b)) return false;
    const open = this.#open;
    for (let i = 0; i < open.length; i += 2) if (open[i] === a && open[i + 1] === b) return true;
    open.push(a, b);
    const isEqual =
      this.#equalContents(kind, a, b) &&
      this.#equalKeys(a, b, kind === "Array" || (ArrayBuffer.isView(a) && kind !== "DataView"));
    open.pop();
    open.pop();
    return isEqual;
  }

  #equalContents(kind, a, b) {
    if (ArrayBuffer.isView(a) || kind === "ArrayBuffer" || kind === "SharedArrayBuffer") {
      if (!this.isStrict && kind.startsWith("Float"))
        return a.length === b.length && a.every((item, i) => item === b[i]);
      return this.isPartial && a.length > b.length
        ? this.#containsInOrder(a, b)
        : compare(a, 0, undefined, b, 0, undefined) === 0;
    }
    switch (kind) {
      case "Array":
        return this.isPartial ? this.#containsInOrder(a, b) : this.#equalItems(a, b);
      case "Date":
        return Object.is(Date.prototype.getTime.call(a), Date.prototype.getTime.call(b));
      case "RegExp":
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case "Boxed":
        return Object.is(unbox(a), unbox(b));
      case "Set":
      case "Map":
        return this.#equalCollections(a, b, kind === "Map");
      case "WeakMap":
      case "WeakSet":
      case "Promise":
        return false;
      default:
        if (kind === "Error" || a instanceof Error) return this.#equalErrors(a, b);
        return a[Symbol.toStringTag] !== "URL" || a.href === b.href;
    }
  }

  #equalErrors(a, b) {
    const isSkipped = (key) => this.isPartial && (b[key] === undefined || b[key] === "");
    const matches = (key) => isSkipped(key) || this.equal(a[key], b[key]);
    return (
      ["name", "message", "cause", "errors"].every(matches) &&
      (this.isPartial || Object.hasOwn(a, "cause") === Object.hasOwn(b, "cause"))
    );
  }

  #equalItems(a, b) {
    if (a.length !== b.length) return false;
    let done = 0;
    for (; done < a.length && a[done] !== undefined && b[done] !== undefined; done++)
      if (!this.equal(a[done], b[done])) return false;
    if (done === a.length) return true;
    // The rest may be sparse, so it goes by keys.
    const keys = Object.keys(a);
    if (keys.length !== Object.keys(b).length && this.isStrict) return false;
    return (
      keys.slice(done).every((key) => (!this.isStrict || Object.hasOwn(b, key)) && this.equal(a[key], b[key])) &&
      (this.isStrict || Object.keys(b).every((key) => key in a || b[key] == null))
    );
  }

  #containsInOrder(a, b) {
    let next = 0;
    for (let i = 0; i < a.length && next < b.length; i++) if (this.equal(a[i], b[next])) next++;
    return next === b.length;
  }

  #equalCollections(a, b, isMap) {
    if (this.isPartial ? a.size < b.size : a.size !== b.size) return false;
    let unpaired;
    for (const key of b.keys()) {
      const value = isMap ? b.get(key) : key;
      if (!a.has(key) || (isMap && !this.equal(a.get(key), value))) (unpaired ??= new Map()).set(key, value);
    }
    if (!unpaired) return true;
    const candidates = [...a.entries()].filter(([key]) => !b.has(key) || unpaired.has(key));
    for (const [key, value] of unpaired) {
      const index = candidates.findIndex(
        (entry) => this.equal(entry[0], key) && (!isMap || this.equal(entry[1], value)),
      );
      if (index < 0) return false;
      candidates.splice(index, 1);
    }
    return true;
  }

  #keysOf(object, skipsIndexes) {
    if (skipsIndexes && !proxyDetails(object))
      return namedKeys(object).filter((key) => isEnumerable(object, key) && (this.isStrict || typeof key === "string"));
    const keys = skipsIndexes ? Object.keys(object).filter((key) => !/^\d+$/.test(key)) : Object.keys(object);
    if (this.isStrict)
      for (const key of Object.getOwnPropertySymbols(object)) if (isEnumerable(object, key)) keys.push(key);
    return keys;
  }

  #equalKeys(a, b, skipsIndexes) {
    const [own, keys] = [this.#keysOf(a, skipsIndexes), this.#keysOf(b, skipsIndexes)];
    if (!this.isPartial && own.length !== keys.length) return false;
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i];
      if ((own[i] !== key && !isEnumerable(a, key)) || !this.equal(a[key], b[key])) return false;
    }
    return true;
  }
}

exports.isDeepEqual = (a, b, mode) => new Comparison(mode).equal(a, b);
