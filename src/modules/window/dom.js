// A small DOM with no layout: a document, elements, text and attributes, and observers of their changes.
"use strict";

const { reportError } = native("engine");
const { Event, EventTarget, defineHandler, kParent } = require("modules/event_target/event_target");
const { DOMException } = require("modules/dom_exception/dom_exception");
const { queueMicrotask } = require("host/tools");

const kTree = Symbol("tree");
const nodeTypes = { ELEMENT_NODE: 1, TEXT_NODE: 3, COMMENT_NODE: 8, DOCUMENT_NODE: 9, DOCUMENT_FRAGMENT_NODE: 11 };

const pendingObservers = new Set();
let isNotificationQueued = false;
let observerCount = 0;

function notifyObservers() {
  isNotificationQueued = false;
  const observers = [...pendingObservers].sort((a, b) => a.order - b.order);
  pendingObservers.clear();
  for (const { observer, callback } of observers) {
    const records = observer.takeRecords();
    try {
      if (records.length) callback.call(observer, records, observer);
    } catch (error) {
      reportError(error);
    }
  }
}

class MutationRecord {
  constructor(fields) {
    Object.assign(
      this,
      {
        addedNodes: [],
        removedNodes: [],
        previousSibling: null,
        nextSibling: null,
        attributeName: null,
        attributeNamespace: null,
      },
      fields,
    );
  }
}

/** Spec: queue a mutation record. */
function recordMutation(type, target, fields, oldValue = null) {
  const interested = new Map();
  for (let node = target; node; node = node.parentNode) {
    for (const [state, options] of node[kTree].observers) {
      if (!options[type] || (node !== target && !options.subtree)) continue;
      if (type === "attributes" && options.attributeFilter?.includes(fields.attributeName) === false) continue;
      const wantsOld = options[type === "attributes" ? "attributeOldValue" : "characterDataOldValue"];
      interested.set(state, wantsOld ? oldValue : (interested.get(state) ?? null));
    }
  }
  for (const [state, value] of interested) {
    state.records.push(new MutationRecord({ type, target, ...fields, oldValue: value }));
    pendingObservers.add(state);
  }
  if (interested.size && !isNotificationQueued) queueMicrotask(notifyObservers);
  isNotificationQueued ||= interested.size > 0;
}

class MutationObserver {
  #state;
  #targets = new Set();

  constructor(callback) {
    if (typeof callback !== "function") throw new TypeError("The callback of a MutationObserver must be a function");
    this.#state = { observer: this, callback, order: observerCount++, records: [] };
  }

  observe(target, given = {}) {
    if (!(target instanceof Node)) throw new TypeError("A MutationObserver can only observe a Node");
    const options = { ...given };
    options.attributes ??= options.attributeOldValue !== undefined || options.attributeFilter !== undefined;
    options.characterData ??= options.characterDataOldValue !== undefined;
    if (!options.childList && !options.attributes && !options.characterData) {
      throw new TypeError("The options must set at least one of 'attributes', 'characterData' and 'childList'");
    }
    target[kTree].observers.set(this.#state, options);
    this.#targets.add(target);
  }

  takeRecords() {
    return this.#state.records.splice(0);
  }

  disconnect() {
    for (const target of this.#targets) target[kTree].observers.delete(this.#state);
    this.#targets.clear();
    this.takeRecords();
  }
}

/** Replaces `count` children, starting at the child `first` (null for the end), with `nodes`. Makes one record. */
function splice(parent, first, count, nodes) {
  for (const node of nodes) {
    if (!(node instanceof Node)) throw new TypeError("The child is not a Node");
    if (node.contains(parent) || node instanceof Document || parent instanceof CharacterData)
      throw new DOMException("The node cannot be inserted here", "HierarchyRequestError");
  }
  if (first !== null && first?.parentNode !== parent)
    throw new DOMException("The node is not a child of this node", "NotFoundError");
  const addedNodes = nodes.flatMap((node) => (node instanceof DocumentFragment ? node.childNodes : node));
  const { children } = parent[kTree];
  const doomed = count ? children.slice(children.indexOf(first), children.indexOf(first) + count) : [];
  const nextSibling =
    first && (children.slice(children.indexOf(first) + count).find((node) => !addedNodes.includes(node)) ?? null);
  for (const node of addedNodes) node.remove();
  const removedNodes = doomed.filter((node) => node.parentNode === parent);
  const at = (nextSibling ? children.indexOf(nextSibling) : children.length) - removedNodes.length;
  children.splice(at, removedNodes.length, ...addedNodes);
  for (const node of removedNodes) node[kTree].parent = null;
  for (const node of addedNodes) node[kTree].parent = parent;
  if (addedNodes.length || removedNodes.length)
    recordMutation("childList", parent, {
      addedNodes,
      removedNodes,
      previousSibling: children[at - 1] ?? null,
      nextSibling,
    });
}

const toNodes = (items) => items.map((item) => (item instanceof Node ? item : new Text(item)));
const sibling = (node, step) =>
  node.parentNode?.[kTree].children[node.parentNode[kTree].children.indexOf(node) + step] ?? null;

class Node extends EventTarget {
  constructor(nodeType, nodeName) {
    super();
    Object.defineProperty(this, kTree, { value: { parent: null, children: [], observers: new Map() } });
    Object.assign(this, { nodeType, nodeName });
  }

  [kParent]() {
    return this.parentNode ?? (this === document ? globalThis : null);
  }

  get parentNode() {
    return this[kTree].parent;
  }

  get parentElement() {
    return this.parentNode instanceof Element ? this.parentNode : null;
  }

  get childNodes() {
    return [...this[kTree].children];
  }

  get firstChild() {
    return this[kTree].children[0] ?? null;
  }

  get lastChild() {
    return this[kTree].children.at(-1) ?? null;
  }

  get previousSibling() {
    return sibling(this, -1);
  }

  get nextSibling() {
    return sibling(this, 1);
  }

  get ownerDocument() {
    return this === document ? null : document;
  }

  get isConnected() {
    return document.contains(this);
  }

  get textContent() {
    return this[kTree].children.map((child) => (child instanceof Comment ? "" : child.textContent)).join("");
  }

  set textContent(text) {
    splice(this, this.firstChild, this[kTree].children.length, `${text ?? ""}` ? [new Text(text)] : []);
  }

  hasChildNodes() {
    return this.firstChild !== null;
  }

  contains(node) {
    while (node && node !== this) node = node.parentNode;
    return node === this;
  }

  appendChild(node) {
    return this.insertBefore(node, null);
  }

  insertBefore(node, child) {
    splice(this, child ?? null, 0, [node]);
    return node;
  }

  replaceChild(node, child) {
    splice(this, child ?? undefined, 1, [node]);
    return child;
  }

  removeChild(child) {
    splice(this, child ?? undefined, 1, []);
    return child;
  }

  remove() {
    this.parentNode?.removeChild(this);
  }
}
Object.assign(Node, nodeTypes);

class CharacterData extends Node {
  #data;

  constructor(nodeType, nodeName, data) {
    super(nodeType, nodeName);
    this.#data = `${data}`;
  }

  get data() {
    return this.#data;
  }

  set data(text) {
    recordMutation("characterData", this, {}, this.#data);
    this.#data = `${text ?? ""}`;
  }
}
for (const name of ["textContent", "nodeValue"])
  Object.defineProperty(
    CharacterData.prototype,
    name,
    Object.getOwnPropertyDescriptor(CharacterData.prototype, "data"),
  );

class Text extends CharacterData {
  constructor(data = "") {
    super(nodeTypes.TEXT_NODE, "#text", data);
  }
}

class Comment extends CharacterData {
  constructor(data = "") {
    super(nodeTypes.COMMENT_NODE, "#comment", data);
  }
}

/** Takes a tag, `*`, `#id` and `.class`, alone or together. */
function matcher(selector) {
  const [whole, tag, rest] = /^([a-z][\w-]*|\*)?((?:[#.][\w-]+)*)$/i.exec(selector.trim()) ?? [];
  if (!whole) throw new DOMException(`The selector '${selector}' is not supported`, "NotSupportedError");
  const hasPart = (element, part) =>
    (part[0] === "#" ? [element.id] : element.className.split(/\s+/)).includes(part.slice(1));
  return (element) =>
    (!tag || tag === "*" || tag.toUpperCase() === element.tagName) &&
    (rest.match(/[#.][\w-]+/g) ?? []).every((part) => hasPart(element, part));
}

const descendants = (parent) => parent.children.flatMap((child) => [child, ...descendants(child)]);

class ParentNode extends Node {
  get children() {
    return this[kTree].children.filter((child) => child instanceof Element);
  }

  append(...items) {
    splice(this, null, 0, toNodes(items));
  }

  prepend(...items) {
    splice(this, this.firstChild, 0, toNodes(items));
  }

  replaceChildren(...items) {
    splice(this, this.firstChild, this[kTree].children.length, toNodes(items));
  }

  querySelectorAll(selector) {
    return descendants(this).filter(matcher(selector));
  }

  querySelector(selector) {
    return this.querySelectorAll(selector)[0] ?? null;
  }
}

class Element extends ParentNode {
  #attributes = new Map();

  constructor(tagName) {
    super(nodeTypes.ELEMENT_NODE, `${tagName}`.toUpperCase());
    this.tagName = this.nodeName;
  }

  getAttributeNames() {
    return [...this.#attributes.keys()];
  }

  getAttribute(name) {
    return this.#attributes.get(`${name}`.toLowerCase()) ?? null;
  }

  hasAttribute(name) {
    return this.getAttribute(name) !== null;
  }

  setAttribute(name, value) {
    const attributeName = `${name}`.toLowerCase();
    recordMutation("attributes", this, { attributeName }, this.getAttribute(name));
    this.#attributes.set(attributeName, `${value}`);
  }

  removeAttribute(name) {
    const attributeName = `${name}`.toLowerCase();
    if (this.hasAttribute(name)) recordMutation("attributes", this, { attributeName }, this.getAttribute(name));
    this.#attributes.delete(attributeName);
  }

  matches(selector) {
    return matcher(selector)(this);
  }

  click() {
    this.dispatchEvent(new Event("click", { bubbles: true, cancelable: true }));
  }
}
defineHandler(Element.prototype, "click");
for (const [property, attribute] of [
  ["id", "id"],
  ["className", "class"],
  ["title", "title"],
]) {
  Object.defineProperty(Element.prototype, property, {
    get() {
      return this.getAttribute(attribute) ?? "";
    },
    set(value) {
      this.setAttribute(attribute, value);
    },
  });
}

class DocumentFragment extends ParentNode {
  constructor() {
    super(nodeTypes.DOCUMENT_FRAGMENT_NODE, "#document-fragment");
  }
}

class Document extends ParentNode {
  constructor() {
    super(nodeTypes.DOCUMENT_NODE, "#document");
    [this.documentElement, this.head, this.body] = ["html", "head", "body"].map(this.createElement);
    this.appendChild(this.documentElement).append(this.head, this.body);
  }

  createElement(tagName) {
    return new Element(tagName);
  }

  createTextNode(data) {
    return new Text(data);
  }

  createComment(data) {
    return new Comment(data);
  }

  createDocumentFragment() {
    return new DocumentFragment();
  }

  getElementById(id) {
    return descendants(this).find((element) => element.id === id) ?? null;
  }
}

const document = new Document();

Object.assign(exports, {
  document,
  Node,
  CharacterData,
  Text,
  Comment,
  Element,
  HTMLElement: Element,
  Document,
  DocumentFragment,
  MutationObserver,
  MutationRecord,
});
