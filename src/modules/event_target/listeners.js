// The listeners of one EventTarget. Those of a type form a list through their entries. A removed entry keeps its
// `next`, and a new one has a higher `serial`, so a dispatch in progress needs no copy of the list.
"use strict";

// A longer list has an index: two maps from callback to entry, for listeners that do not capture and those that do.
const MAX_UNINDEXED_COUNT = 16;

class ListenerTable {
  additions = 0;
  hasCaptured = false;
  handlers = undefined; // the `ontype` attributes, by type
  maxListeners = undefined;
  // Most targets only ever have one type of listener, and need no map.
  #oldest = null;
  #others = null;

  #list(type) {
    const oldest = this.#oldest;
    return oldest !== null && oldest.type === type ? oldest : this.#others?.get(type);
  }

  #newList(type) {
    const list = { type, first: null, last: null, count: 0, index: null, hasWarned: false };
    if (this.#oldest === null && !this.#others?.size) this.#oldest = list;
    else (this.#others ??= new Map()).set(type, list);
    return list;
  }

  first(type) {
    return this.#list(type)?.first ?? null;
  }

  count(type) {
    return this.#list(type)?.count ?? 0;
  }

  find(type, callback, capture) {
    const list = this.#list(type);
    if (list === undefined) return null;
    if (list.index !== null) return list.index[+capture].get(callback) ?? null;
    let entry = list.first;
    while (entry !== null && !(entry.callback === callback && entry.capture === capture)) entry = entry.next;
    return entry;
  }

  add(type, callback, capture, once, passive, isUnstoppable) {
    const list = this.#list(type) ?? this.#newList(type);
    const entry = {
      type,
      callback,
      capture,
      once,
      passive,
      isUnstoppable,
      isRemoved: false,
      abortLink: null,
      serial: this.additions++,
      previous: list.last,
      next: null,
    };
    if (list.last === null) list.first = entry;
    else list.last.next = entry;
    list.last = entry;
    list.count++;
    if (list.index !== null) {
      list.index[+capture].set(callback, entry);
    } else if (list.count > MAX_UNINDEXED_COUNT) {
      list.index = [new Map(), new Map()];
      for (let each = list.first; each !== null; each = each.next) list.index[+each.capture].set(each.callback, each);
    }
    if (capture) this.hasCaptured = true;
    return entry;
  }

  remove(entry) {
    if (entry.isRemoved) return;
    const { type, previous, next } = entry;
    const list = this.#list(type);
    entry.isRemoved = true;
    entry.previous = null;
    list.index?.[+entry.capture].delete(entry.callback);
    if (previous === null) list.first = next;
    else previous.next = next;
    if (next === null) list.last = previous;
    else next.previous = previous;
    if (--list.count > 0) return;
    if (list === this.#oldest) this.#oldest = null;
    else this.#others.delete(type);
  }

  /** Returns true the first time that it is called for the list of `type`. */
  markWarned(type) {
    const list = this.#list(type);
    return !list.hasWarned && (list.hasWarned = true);
  }

  callbacks(type) {
    const callbacks = [];
    for (let entry = this.first(type); entry !== null; entry = entry.next) callbacks.push(entry.callback);
    return callbacks;
  }

  types() {
    return [...(this.#oldest ? [this.#oldest.type] : []), ...(this.#others?.keys() ?? [])];
  }
}

exports.ListenerTable = ListenerTable;
