// Turns what a terminal sends into "keypress" events.
"use strict";

const { StringDecoder } = require("string_decoder");
const { setTimeout, clearTimeout } = native("timers").functions;

const kDecoding = Symbol("decoding");
const byLetter = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  E: "clear",
  F: "end",
  H: "home",
  P: "f1",
  Q: "f2",
  R: "f3",
  S: "f4",
  Z: "tab",
};
const byNumber = {
  1: "home",
  2: "insert",
  3: "delete",
  4: "end",
  5: "pageup",
  6: "pagedown",
  7: "home",
  8: "end",
  200: "paste-start",
  201: "paste-end",
};
[11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24].forEach((number, i) => (byNumber[number] = `f${i + 1}`));
const byCharacter = {
  "\r": "return",
  "\n": "enter",
  "\t": "tab",
  "\b": "backspace",
  "\x7f": "backspace",
  "\x1b": "escape",
  " ": "space",
};

const wholeKey = /\x1b{1,2}(?:O\d?|\[\[?[\d;]*)[^\d;[]|\x1b?[^]/guy;
const unfinishedKey = /\x1b{1,2}(?:O\d?|\[\[?[\d;]*)?$/;

function describeKey(sequence) {
  const key = { sequence, name: undefined, ctrl: false, meta: false, shift: false };
  const control = /^\x1b(\x1b?)([O[])(\[?)(\d*)(?:;(\d+))?(.)$/.exec(sequence);
  if (control) {
    const [, doubled, introducer, bracket, number, modifier, final] = control;
    const isNumbered = "~^$".includes(final);
    const bits = (modifier ?? ((!isNumbered && number) || 1)) - 1;
    const isLower = /[a-e]/.test(final);
    const name =
      bracket && !number
        ? `f${final.charCodeAt(0) - 64}`
        : isNumbered
          ? byNumber[number]
          : byLetter[final.toUpperCase()];
    return Object.assign(key, {
      name: name ?? "undefined",
      code: introducer + bracket + (isNumbered ? number : "") + final,
      ctrl: Boolean(bits & 4) || final === "^" || (isLower && introducer === "O"),
      meta: Boolean(bits & 10 || doubled),
      shift: Boolean(bits & 1) || "$Z".includes(final) || (isLower && introducer === "["),
    });
  }
  key.meta = sequence[0] === "\x1b";
  const character = key.meta && sequence.length > 1 ? sequence.slice(1) : sequence;
  if (byCharacter[character]) return Object.assign(key, { name: byCharacter[character] });
  if (character <= "\x1a")
    return Object.assign(key, { name: String.fromCharCode(character.charCodeAt(0) + 96), ctrl: true });
  return /^[\da-z]$/i.test(character)
    ? Object.assign(key, { name: character.toLowerCase(), shift: /[A-Z]/.test(character) })
    : key;
}

exports.emitKeypressEvents = function emitKeypressEvents(stream, { escapeCodeTimeout = 500 } = {}) {
  if (stream[kDecoding]) return;
  stream[kDecoding] = true;
  const decoder = new StringDecoder();
  let held = "";
  let timer;

  function emitKeys(text) {
    for (const [sequence] of text.matchAll(wholeKey))
      stream.emit("keypress", sequence[0] === "\x1b" ? undefined : sequence, describeKey(sequence));
  }

  function emitEscape() {
    held = "";
    emitKeys("\x1b");
  }

  function onData(chunk) {
    if (stream.listenerCount("keypress") === 0) return void stream.off("data", onData).on("newListener", onNewListener);
    clearTimeout(timer);
    const text = held + decoder.write(chunk);
    // An escape by itself is a key only if nothing follows it soon.
    held = unfinishedKey.exec(text)?.[0] ?? "";
    if (held === "\x1b") timer = setTimeout(emitEscape, escapeCodeTimeout);
    return emitKeys(text.slice(0, text.length - held.length));
  }

  function onNewListener(name) {
    if (name === "keypress") stream.off("newListener", onNewListener).on("data", onData);
  }

  if (stream.listenerCount("keypress") > 0) stream.on("data", onData);
  else stream.on("newListener", onNewListener);
};
