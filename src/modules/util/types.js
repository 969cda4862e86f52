"use strict";

const { classOf, unbox, functionKind } = native("engine");

const typedArrayName = Object.getOwnPropertyDescriptor(
  Object.getPrototypeOf(Int8Array.prototype),
  Symbol.toStringTag,
).get;
const isClass = (name) => (value) => classOf(value) === name;
const isBoxed = (type) => (value) => classOf(value) === "Boxed" && typeof unbox(value) === type;
const isIterator = (name) => (value) => classOf(value).replace(" ", "") === name;

for (const name of [
  "ArrayBuffer",
  "SharedArrayBuffer",
  "DataView",
  "Date",
  "Map",
  "Set",
  "WeakMap",
  "WeakSet",
  "RegExp",
  "Promise",
  "Proxy",
]) {
  exports[`is${name}`] = isClass(name);
}
for (const type of [
  "Int8",
  "Uint8",
  "Uint8Clamped",
  "Int16",
  "Uint16",
  "Int32",
  "Uint32",
  "Float16",
  "Float32",
  "Float64",
  "BigInt64",
  "BigUint64",
]) {
  const name = `${type}Array`;
  exports[`is${name}`] = (value) => typedArrayName.call(value) === name;
}

Object.assign(exports, {
  isAnyArrayBuffer: (value) => classOf(value) === "ArrayBuffer" || classOf(value) === "SharedArrayBuffer",
  isArrayBufferView: ArrayBuffer.isView,
  isTypedArray: (value) => typedArrayName.call(value) !== undefined,
  isArgumentsObject: isClass("Arguments"),
  isNativeError: isClass("Error"),
  isModuleNamespaceObject: isClass("Module"),
  isBoxedPrimitive: isClass("Boxed"),
  isNumberObject: isBoxed("number"),
  isStringObject: isBoxed("string"),
  isBooleanObject: isBoxed("boolean"),
  isBigIntObject: isBoxed("bigint"),
  isSymbolObject: isBoxed("symbol"),
  isMapIterator: isIterator("MapIterator"),
  isSetIterator: isIterator("SetIterator"),
  isAsyncFunction: (value) => functionKind(value).startsWith("async"),
  isGeneratorFunction: (value) => functionKind(value).endsWith("generator"),
  isGeneratorObject: (value) => classOf(value).endsWith("Generator"),
  isExternal: () => false,
  isKeyObject: (value) => value?.[Symbol.toStringTag] === "KeyObject",
  isCryptoKey: (value) => value?.[Symbol.toStringTag] === "CryptoKey",
  isEventTarget: (value) => value instanceof require("modules/event_target/event_target").EventTarget,
});
