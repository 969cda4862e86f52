// @ts-check
// The immutable contents of a Blob: a tree whose leaves are buffers, so that concatenation and slicing copy no bytes.
"use strict";

/** @typedef {Uint8Array | { length: number, children: Rope[] }} Rope */

/** @type {(ropes: Rope[]) => Rope} */
function concatenateRopes(ropes) {
  const children = ropes.filter((rope) => rope.length > 0);
  if (children.length === 1) return children[0];
  return { length: children.reduce((sum, child) => sum + child.length, 0), children };
}

/**
 * Returns views of the bytes from `start` to `end`, in order. It is iterative, since repeated appends make a deep tree.
 * @type {(root: Rope, start?: number, end?: number) => Uint8Array[]}
 */
function listSegments(root, start = 0, end = root.length) {
  const segments = [];
  const stack = [root];
  for (let offset = 0; offset < end && start < end;) {
    const rope = /** @type {Rope} */ (stack.pop());
    if (offset + rope.length <= start) {
      offset += rope.length;
    } else if ("children" in rope) {
      for (let index = rope.children.length - 1; index >= 0; index--) stack.push(rope.children[index]);
    } else {
      segments.push(rope.subarray(Math.max(start - offset, 0), end - offset));
      offset += rope.length;
    }
  }
  return segments;
}

Object.assign(exports, { concatenateRopes, listSegments });
