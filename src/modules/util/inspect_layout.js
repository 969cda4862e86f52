// Arranges the entries of an inspected object on one line, in columns, or one to a line.
"use strict";

const { displayWidth, stripEscapes } = require("modules/util/inspect_text");

/** Puts many short array items in aligned columns. Returns the rows, or `entries` itself if that does not suit. */
function toColumns(state, entries, array) {
  const count = state.maxArrayLength < entries.length ? entries.length - 1 : entries.length;
  const widths = entries.slice(0, count).map(displayWidth);
  const total = widths.reduce((sum, width) => sum + width + 2, 0);
  const widest = widths.reduce((most, width) => Math.max(most, width), 0) + 2;
  if (widest * 3 + state.indentation >= state.breakLength || (total / widest <= 5 && widest > 8)) return entries;
  // Aims at a roughly square block, a character being about 2.5 times as high as it is wide.
  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const columns = Math.min(
    Math.round(Math.sqrt(2.5 * typical * count) / typical),
    Math.floor((state.breakLength - state.indentation) / widest),
    state.compact * 4,
    15,
  );
  if (columns <= 1) return entries;
  const columnWidths = Array(columns).fill(0);
  widths.forEach((width, i) => (columnWidths[i % columns] = Math.max(columnWidths[i % columns], width)));
  const alignsRight = entries.every((_, i) => typeof array[i] === "number" || typeof array[i] === "bigint");
  const rows = [];
  for (let start = 0; start < count; start += columns) {
    const cells = entries.slice(start, Math.min(start + columns, count));
    const padded = cells.map((cell, i) => {
      const padding = " ".repeat(columnWidths[i] - widths[start + i]);
      const comma = i < cells.length - 1 ? ", " : "";
      return alignsRight ? padding + cell + comma : cell + comma + (comma && padding);
    });
    rows.push(padded.join(""));
  }
  return rows.concat(entries.slice(count));
}

function fitsOnLine(state, entries, start, base) {
  const length = entries.reduce((sum, entry) => sum + (state.colors ? stripEscapes(entry) : entry).length + 1, start);
  return length <= state.breakLength && !base.includes("\n");
}

function layOutCompactly(state, entries, base, open, close) {
  if (fitsOnLine(state, entries, 0, base)) return `${open}${base && ` ${base}`} ${entries.join(", ")} ${close}`;
  const indent = `\n${" ".repeat(state.indentation)}  `;
  const lead = !base && open.length === 1 ? " " : `${base && ` ${base}`}${indent}`;
  return `${open}${lead}${entries.join(`,${indent}`)} ${close}`;
}

/** `array` is given for a list of items. `height` is how many levels of objects lie below this one. */
exports.layOut = function layOut(state, entries, base, open, close, height, array) {
  if (state.compact === true) return layOutCompactly(state, entries, base, open, close);
  const head = `${base && `${base} `}${open}`;
  if (state.compact >= 1) {
    const rows = array && entries.length > 6 ? toColumns(state, entries, array) : entries;
    const start = entries.length + state.indentation + open.length + base.length + 10;
    if (rows.length === entries.length && height < state.compact && fitsOnLine(state, rows, start, base)) {
      const line = rows.join(", ");
      if (!line.includes("\n")) return `${head} ${line} ${close}`;
    }
    entries = rows;
  }
  const indent = `\n${" ".repeat(state.indentation)}`;
  return `${head}${indent}  ${entries.join(`,${indent}  `)}${indent}${close}`;
};
