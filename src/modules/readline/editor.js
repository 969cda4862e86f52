// Editing a line on a terminal. The line and the cursor are the interface's own properties, which programs change too.
"use strict";

const cursor = require("modules/readline/cursor");
const { displayWidth, stripEscapes } = require("modules/util/inspect_text");

/** Where `text` ends, having started in the top left corner. */
function positionAfter(text, { columns, tabSize }) {
  const addField = (width, field) => width - (width % tabSize) + tabSize + field;
  const lines = stripEscapes(text)
    .split("\n")
    .map((line) =>
      line
        .split("\t")
        .map((field) => displayWidth(field))
        .reduce(addField),
    );
  const last = lines.pop();
  const rows = lines.reduce((sum, width) => sum + (Math.ceil(width / columns) || 1), 0);
  return { cols: last % columns, rows: rows + Math.floor(last / columns) };
}

class Editor {
  #face;
  #rowsAbove = 0;
  #historyIndex = -1;
  #draft = "";
  #killed = "";
  #lastKeyName;
  /** The state after the last append, so that the next one need not measure the line again. */
  #lastAppend;

  constructor(face) {
    this.#face = face;
  }

  get #before() {
    return this.#face.line.slice(0, this.#face.cursor);
  }

  get #after() {
    return this.#face.line.slice(this.#face.cursor);
  }

  get position() {
    return positionAfter(this.#face.getPrompt() + this.#before, this.#face);
  }

  #print(text) {
    this.#face._writeToOutput(text);
  }

  redraw() {
    const face = this.#face;
    const text = face.getPrompt() + face.line;
    const end = positionAfter(text, face);
    const { cols, rows } = this.position;
    face.output?.write(cursor.moveCursor(0, -this.#rowsAbove) + cursor.cursorTo(0) + cursor.clearScreenDown());
    this.#print(end.cols === 0 && text ? `${text} ` : text);
    face.output?.write(cursor.cursorTo(cols) + cursor.moveCursor(0, rows - end.rows));
    this.#rowsAbove = rows;
  }

  #set(before, after) {
    Object.assign(this.#face, { line: before + after, cursor: before.length });
    this.redraw();
  }

  #move(distance) {
    const from = this.position;
    this.#face.cursor += distance;
    const to = this.position;
    if (to.rows === from.rows) this.#face.output?.write(cursor.moveCursor(to.cols - from.cols, 0));
    else this.redraw();
  }

  #delete(distance, isKill) {
    const { line, cursor: at } = this.#face;
    const [from, to] = distance < 0 ? [at + distance, at] : [at, at + distance];
    if (isKill) this.#killed = line.slice(from, to);
    if (distance) this.#set(line.slice(0, from), line.slice(to));
  }

  insert(text) {
    if (this.#after) return this.#set(this.#before + text, this.#after);
    const face = this.#face;
    const { line, columns } = face;
    const last = this.#lastAppend;
    const isContinued = last?.line === line && last.prompt === face.getPrompt() && last.columns === columns;
    Object.assign(face, { line: line + text, cursor: face.cursor + text.length });
    const { cols, rows } =
      isContinued && /^[ -~]*$/.test(text) && last.cols + text.length < columns
        ? { cols: last.cols + text.length, rows: last.rows }
        : this.position;
    this.#lastAppend = { line: face.line, prompt: face.getPrompt(), columns, cols, rows };
    this.#rowsAbove = rows;
    return cols === 0 ? this.redraw() : this.#print(text);
  }

  /** Moves on to a fresh line, and returns the old one. */
  leave() {
    const { line } = this.#face;
    this.#move(this.#after.length);
    this.#print("\r\n");
    Object.assign(this.#face, { line: "", cursor: 0 });
    this.#rowsAbove = 0;
    this.#historyIndex = -1;
    return line;
  }

  #clearScreen() {
    this.#face.output?.write(cursor.cursorTo(0, 0));
    this.redraw();
  }

  #recall(step) {
    const { history, line } = this.#face;
    if (this.#historyIndex < 0) this.#draft = line;
    this.#historyIndex = Math.min(Math.max(this.#historyIndex + step, -1), history.length - 1);
    this.#set(history[this.#historyIndex] ?? this.#draft, "");
  }

  #complete(listsAll) {
    const face = this.#face;
    face.completer(this.#before, (error, [choices, stem] = []) => {
      if (error) return this.#print(`Tab completion error: ${require("util").inspect(error)}`);
      const words = choices?.filter(Boolean).sort() ?? [];
      if (words.length === 0) return undefined;
      let shared = 0;
      while (shared < words[0].length && words[0][shared] === words.at(-1)[shared]) shared++;
      if (shared > stem.length)
        return this.#set(this.#before.slice(0, face.cursor - stem.length) + words[0].slice(0, shared), this.#after);
      if (!listsAll) return undefined;
      const perRow = Number.isFinite(face.columns)
        ? Math.floor(face.columns / (Math.max(...words.map(displayWidth)) + 2)) || 1
        : 1;
      this.#print(
        `\r\n${choices
          .map((choice, i) => choice + ((i + 1) % perRow ? "  " : "\r\n"))
          .join("")
          .trimEnd()}\r\n`,
      );
      this.#rowsAbove = 0;
      return this.redraw();
    });
  }

  /** Returns whether the key was one that edits. */
  handle({ name, ctrl, meta }) {
    const wasTab = this.#lastKeyName === "tab";
    this.#lastKeyName = name;
    if (!ctrl && !meta && !(name?.length > 1 && name !== "space")) return false;
    const size = (pattern, text) => pattern.exec(text)?.[0].length ?? 0;
    const [left, right] = [-size(/.$/su, this.#before.slice(-2)), size(/^./su, this.#after)];
    const [wordLeft, wordRight] = [
      -size(/^\s*(?:\w+|[^\w\s]+)?/, [...this.#before].reverse().join("")),
      size(/^(?:\w+|[^\w\s]+)?\s*/, this.#after),
    ];
    const bindings = [
      ["left ^b", () => this.#move(left)],
      ["right ^f", () => this.#move(right)],
      ["^left M-b", () => this.#move(wordLeft)],
      ["^right M-f", () => this.#move(wordRight)],
      ["home ^a", () => this.#move(-this.#before.length)],
      ["end ^e", () => this.#move(this.#after.length)],
      ["backspace ^h", () => this.#delete(left)],
      ["delete ^d", () => this.#delete(right)],
      ["^w ^backspace M-backspace", () => this.#delete(wordLeft, true)],
      ["^delete M-d M-delete", () => this.#delete(wordRight, true)],
      ["^u", () => this.#delete(-this.#before.length, true)],
      ["^k", () => this.#delete(this.#after.length, true)],
      ["^y", () => this.insert(this.#killed)],
      ["up ^p", () => this.#recall(1)],
      ["down ^n", () => this.#recall(-1)],
      ["^l", () => this.#clearScreen()],
      [this.#face.completer ? "tab" : "", () => this.#complete(wasTab)],
    ];
    const action = bindings.find(([keys]) => keys.split(" ").includes(`${ctrl ? "^" : meta ? "M-" : ""}${name}`))?.[1];
    action?.();
    return action !== undefined;
  }
}

exports.Editor = Editor;
