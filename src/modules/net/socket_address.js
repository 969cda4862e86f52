// @ts-check
// net.SocketAddress
"use strict";

const errors = /** @type {any} */ (require("host/errors"));
const { kInspect } = /** @type {any} */ (require("host/tools"));
const { parse } = /** @type {any} */ (require("modules/url/parser"));
const { parseAddress, formatAddress } = native("sockets");

/** @type {(family: string, name: string) => string} */
function normalizeFamily(family, name) {
  errors.validateString(family, name);
  if (!/^ipv[46]$/i.test(family)) throw errors.ERR_INVALID_ARG_VALUE(name, family);
  return family.toLowerCase();
}

class SocketAddress {
  /** @type {{ address: string, port: number, family: string, flowlabel: number }} */
  #fields;

  /** @param {{ address?: string, port?: number, family?: string, flowlabel?: number }} options */
  constructor(options = {}) {
    errors.validateObject(options, "options");
    const family = normalizeFamily(options.family ?? "ipv4", "options.family");
    const { address = family === "ipv4" ? "127.0.0.1" : "::", port = 0, flowlabel = 0 } = options;
    errors.validateString(address, "options.address");
    errors.validateUint32(flowlabel, "options.flowlabel");
    const bytes = parseAddress(address, family === "ipv6");
    if (!bytes) throw errors.coded(Error, "ERR_INVALID_ADDRESS", "Invalid socket address");
    this.#fields = {
      address: formatAddress(bytes),
      port: errors.validatePort(port, "options.port"),
      family,
      flowlabel: family === "ipv6" ? flowlabel & 0xfffff : 0,
    };
  }

  /** @param {unknown} value */
  static isSocketAddress(value) {
    return value instanceof SocketAddress;
  }

  /** @param {string} input an address with an optional port, as in the authority of a URL */
  static parse(input) {
    errors.validateString(input, "input");
    const url = parse(`http://${input}`);
    const isIPv6 = url?.host.startsWith("[");
    const address = isIPv6 ? url.host.slice(1, -1) : url?.host;
    if (!url || !parseAddress(address, isIPv6)) return undefined;
    // The parser omits the default port of the scheme, so a scheme with another default recovers port 80.
    const port = url.port ?? parse(`https://${input}`).port ?? 0;
    return new SocketAddress({ address, port, family: isIPv6 ? "ipv6" : "ipv4" });
  }

  get address() {
    return this.#fields.address;
  }

  get port() {
    return this.#fields.port;
  }

  get family() {
    return this.#fields.family;
  }

  get flowlabel() {
    return this.#fields.flowlabel;
  }

  toJSON() {
    return { ...this.#fields };
  }

  /** @type {(depth: number, options: object, inspect: Function) => string} */
  [kInspect](depth, options, inspect) {
    return `SocketAddress ${inspect(this.#fields, options)}`;
  }
}

Object.assign(exports, { SocketAddress, normalizeFamily });
