// net.BlockList
"use strict";

const errors = require("host/errors");
const { kInspect } = require("host/tools");
const { SocketAddress, normalizeFamily } = require("modules/net/socket_address");
const { parseAddress } = native("sockets");

const IPV4_MAPPED_PREFIX = 0xffffn << 32n;
const RULE_PATTERN = /^(Address|Range|Subnet): (IPv[46]) ([^-/]+)(?:[-/](.+))?$/;

/** Returns an address as 128 bits, with IPv4 mapped into IPv6, or undefined if it is not of `family`. */
function toBits({ address, family }) {
  const bytes = parseAddress(address, family === "ipv6");
  return bytes && BigInt(`0x${bytes.toString("hex")}`) | (family === "ipv4" ? IPV4_MAPPED_PREFIX : 0n);
}

function toSocketAddress(address, family = "ipv4", name = "address") {
  if (address instanceof SocketAddress) return address;
  errors.validateString(address, name);
  errors.validateString(family, "family");
  return new SocketAddress({ address, family });
}

const describeAddress = ({ family, address }) => `IPv${family.at(-1)} ${address}`;

function createRangeRule(givenStart, givenEnd, family) {
  const [start, end] = [toSocketAddress(givenStart, family, "start"), toSocketAddress(givenEnd, family, "end")];
  const [first, last] = [toBits(start), toBits(end)];
  if (first > last) throw errors.ERR_INVALID_ARG_VALUE("start", start, "must come before end");
  return { text: `Range: ${describeAddress(start)}-${end.address}`, first, last };
}

function createSubnetRule(givenNetwork, prefix, family) {
  const network = toSocketAddress(givenNetwork, family, "network");
  const width = network.family === "ipv4" ? 32 : 128;
  errors.validateInt32(prefix, "prefix", 0, width);
  const mask = (1n << BigInt(width - prefix)) - 1n;
  const bits = toBits(network);
  return { text: `Subnet: ${describeAddress(network)}/${prefix}`, first: bits & ~mask, last: bits | mask };
}

function createCidrRule(cidr) {
  errors.validateString(cidr, "cidr");
  const match = /^([^/]+)\/(\d+)$/.exec(cidr);
  if (!match) throw errors.ERR_INVALID_ARG_VALUE("cidr", cidr, "must be an address and a prefix length");
  return createSubnetRule(match[1], Number(match[2]), cidr.includes(":") ? "ipv6" : "ipv4");
}

const getRuleKey = ({ first, last }) => `${first}-${last}`;

function containsAddress(rules, bits) {
  for (const { first, last } of rules.values()) if (bits >= first && bits <= last) return true;
  return false;
}

class BlockList {
  // The text of each rule for a single address, by its bits.
  #addresses = new Map();
  #subnets = new Map();
  #ranges = new Map();

  static PRIVATE_RANGES = Object.freeze([
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "127.0.0.0/8",
    "::1/128",
    "169.254.0.0/16",
    "fe80::/10",
    "fc00::/7",
  ]);

  static isBlockList(value) {
    return value instanceof BlockList;
  }

  addAddress(address, family) {
    this.addAddresses([address], family);
  }

  addAddresses(addresses, family) {
    errors.validateArray(addresses, "addresses");
    for (const address of addresses.map((each) => toSocketAddress(each, family)))
      this.#addresses.set(toBits(address), `Address: ${describeAddress(address)}`);
  }

  addRange(start, end, family) {
    const rule = createRangeRule(start, end, family);
    this.#ranges.set(getRuleKey(rule), rule);
  }

  addSubnet(network, prefix, family) {
    const rule = createSubnetRule(network, prefix, family);
    this.#subnets.set(getRuleKey(rule), rule);
  }

  addCIDR(cidr) {
    this.addCIDRs([cidr]);
  }

  addCIDRs(cidrs) {
    errors.validateArray(cidrs, "cidrs");
    for (const rule of cidrs.map(createCidrRule)) this.#subnets.set(getRuleKey(rule), rule);
  }

  removeAddress(address, family) {
    this.#addresses.delete(toBits(toSocketAddress(address, family)));
  }

  removeRange(start, end, family) {
    this.#ranges.delete(getRuleKey(createRangeRule(start, end, family)));
  }

  removeSubnet(network, prefix, family) {
    this.#subnets.delete(getRuleKey(createSubnetRule(network, prefix, family)));
  }

  removeCIDR(cidr) {
    this.#subnets.delete(getRuleKey(createCidrRule(cidr)));
  }

  clear() {
    for (const rules of [this.#addresses, this.#subnets, this.#ranges]) rules.clear();
  }

  check(address, family = "ipv4") {
    const isParsed = address instanceof SocketAddress;
    if (!isParsed) errors.validateString(address, "address");
    const bits = toBits(isParsed ? address : { address, family: normalizeFamily(family, "family") });
    return this.#addresses.has(bits) || containsAddress(this.#subnets, bits) || containsAddress(this.#ranges, bits);
  }

  toJSON() {
    return this.rules;
  }

  /** As in Node, a string that is not a rule is skipped. */
  fromJSON(data) {
    const rules = typeof data === "string" ? JSON.parse(data) : data;
    if (!Array.isArray(rules) || !rules.every((rule) => typeof rule === "string"))
      throw errors.ERR_INVALID_ARG_TYPE("data", ["string", "string[]"], rules);
    for (const rule of rules) {
      const [, kind, family, first, second] = RULE_PATTERN.exec(rule) ?? [];
      if (kind === "Address") this.addAddress(first, family);
      else if (kind === "Range") this.addRange(first, second, family);
      else if (kind === "Subnet") this.addSubnet(first, Number(second), family);
    }
  }

  get rules() {
    const intervals = [...this.#ranges.values(), ...this.#subnets.values()];
    return [...intervals.map((rule) => rule.text), ...this.#addresses.values()].reverse();
  }

  get size() {
    return this.#addresses.size + this.#subnets.size + this.#ranges.size;
  }

  [kInspect](depth, options, inspect) {
    return depth < 0 ? this : `BlockList ${inspect({ rules: this.rules }, options)}`;
  }
}

Object.assign(exports, {
  BlockList,
  validateBlockList(value, name) {
    if (!(value instanceof BlockList)) throw errors.ERR_INVALID_ARG_TYPE(name, "net.BlockList", value);
  },
  isBlocked: (blockList, address) => blockList.check(address, address.includes(":") ? "ipv6" : "ipv4"),
  createBlockedError: (address) => errors.coded(Error, "ERR_IP_BLOCKED", `IP(${address}) is blocked by net.BlockList`),
});
