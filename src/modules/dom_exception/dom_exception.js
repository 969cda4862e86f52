// DOMException
"use strict";

const legacyNames = [
  "",
  "IndexSize",
  "DOMStringSize",
  "HierarchyRequest",
  "WrongDocument",
  "InvalidCharacter",
  "NoDataAllowed",
  "NoModificationAllowed",
  "NotFound",
  "NotSupported",
  "InUseAttribute",
  "InvalidState",
  "Syntax",
  "InvalidModification",
  "Namespace",
  "InvalidAccess",
  "Validation",
  "TypeMismatch",
  "Security",
  "Network",
  "Abort",
  "URLMismatch",
  "QuotaExceeded",
  "Timeout",
  "InvalidNodeType",
  "DataClone",
];

const legacyCodes = new Map(legacyNames.map((name, code) => [`${name}Error`, code]));

class DOMException extends Error {
  #message;
  #name;

  constructor(message = "", options = "Error") {
    const hasOptions = typeof options === "object" && options !== null;
    super(undefined, hasOptions ? options : undefined);
    this.#message = `${message}`;
    this.#name = `${hasOptions ? (options.name ?? "Error") : options}`;
  }

  get name() {
    return #name in this ? this.#name : "Error";
  }

  get message() {
    return #message in this ? this.#message : "";
  }

  get code() {
    return legacyCodes.get(this.name) ?? 0;
  }
}
require("host/tools").setTag(DOMException);

legacyNames.forEach((name, value) => {
  const constant = `${name
    .replace(/([a-z]|URL|DOMString)(?=[A-Z])/g, "$1_")
    .toUpperCase()
    .replace("IN_USE", "INUSE")}_ERR`;
  for (const owner of value ? [DOMException, DOMException.prototype] : []) {
    Object.defineProperty(owner, constant, { value, enumerable: true });
  }
});

exports.DOMException = DOMException;
