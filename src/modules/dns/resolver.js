// dns.Resolver in its two forms: questions put straight to name servers.
"use strict";

const errors = require("host/errors");
const { mixin, nextTick } = require("host/tools");
const { statuses, methodTypes, promising, toAscii } = require("modules/dns/common");
const { readRecords, typeNumber } = require("modules/dns/records");
const { ipVersion } = native("sockets");
const { getContext, setContext } = native("engine");
const binding = native("dns");

const USUAL_PORT = 53;
const USUAL_TIMEOUT = 2000;
// Each question that is out holds a socket.
const MOST_AT_ONCE = 128;
const kState = Symbol("state");

function serverText([address, port]) {
  if (!port || port === USUAL_PORT) return address;
  return ipVersion(address) === 6 ? `[${address}]:${port}` : `${address}:${port}`;
}

function parseServer(text) {
  const [, address = text, port = 0] =
    (!ipVersion(text) && (/^\[(.*)\](?::(\d+))?$/.exec(text) ?? /^([\d.]+):(\d+)$/.exec(text))) || [];
  if (!ipVersion(address)) throw errors.coded(TypeError, "ERR_INVALID_IP_ADDRESS", `Invalid IP address: ${text}`);
  return [binding.convertAddress(binding.convertAddress(address)), errors.validatePort(port)];
}

const serversOf = (state) => (state.servers ??= binding.systemServers());

// ---- Questions

function finish(state, query, code, result) {
  const { syscall, hostname, callback } = query;
  state.active.delete(query);
  startWaiting(state);
  setContext(query.context);
  if (!code) return callback(null, result);
  const error = Object.assign(new Error(`${syscall} ${code}${hostname && ` ${hostname}`}`), {
    errno: undefined,
    code,
    syscall,
    hostname,
  });
  return callback(errors.withFrames(error, query));
}

function onOutcome(state, query, code, answer) {
  if ((code === "ETIMEOUT" || code === "ECONNREFUSED") && query.attempts < state.tries) return attempt(state, query);
  if (code) return finish(state, query, code);
  let records;
  try {
    records = readRecords(answer, query.type);
  } catch {
    return finish(state, query, "EBADRESP");
  }
  return records.length ? finish(state, query, undefined, query.shape(records)) : finish(state, query, "ENODATA");
}

/** Asks each server in turn. Every round waits twice as long as the one before. */
function attempt(state, query) {
  const servers = serversOf(state).map(
    ([address, port]) => `${ipVersion(address) === 6 ? `[${address}]` : address}:${port || USUAL_PORT}`,
  );
  const refusal = query.name.includes("\0") ? "EBADNAME" : !servers.length && "ENOSERVER";
  if (refusal) return nextTick(() => state.active.has(query) && finish(state, query, refusal));
  const timeout = Math.min(state.timeout * 2 ** query.attempts++, state.maxTimeout);
  const listener = (status, answer) =>
    onOutcome(state, query, status && `E${statuses[status - 1] ?? "BADRESP"}`, answer);
  query.handle = binding.ask(
    listener,
    query.name,
    typeNumber(query.type),
    servers.join(),
    timeout,
    ...state.localAddresses,
  );
  return undefined;
}

function startWaiting(state) {
  while (state.waiting.length && state.active.size < MOST_AT_ONCE) {
    const query = state.waiting.shift();
    attempt(state, query);
    state.active.add(query);
  }
}

function start(resolver, details, callback) {
  const query = { ...details, callback, attempts: 0, context: getContext(), handle: undefined };
  Error.captureStackTrace(query, start);
  resolver[kState].waiting.push(query);
  startWaiting(resolver[kState]);
}

const withoutType = ({ type: _, ...fields }) => fields;

/** How a method gives its records. */
function shapeFor(type, options) {
  if (type === "SOA") return (records) => withoutType(records[0]);
  if (type === "A" || type === "AAAA")
    return (records) => records.map(options?.ttl ? withoutType : ({ address }) => address);
  if (type === "TXT") return (records) => records.map(({ entries }) => entries);
  if (type === "CNAME" || type === "NS" || type === "PTR") return (records) => records.map(({ value }) => value);
  return (records) => (type === "NAPTR" || type === "TLSA" ? records.map(withoutType) : records);
}

// Each of these checks its arguments, and gives the details of a question.

function forward(type, hostname, options) {
  errors.validateString(hostname, "name");
  const syscall = `query${type[0]}${type.slice(1).toLowerCase()}`;
  return { type, hostname, name: toAscii(hostname), syscall, shape: shapeFor(type, options) };
}

function anyType(hostname, type = "A") {
  errors.validateString(type, "rrtype");
  if (!typeNumber(type)) throw errors.ERR_INVALID_ARG_VALUE("rrtype", type);
  return forward(type, hostname);
}

function backward(hostname) {
  errors.validateString(hostname, "name");
  const syscall = "getHostByAddr";
  if (!ipVersion(hostname)) throw Object.assign(errors.errnoError(-native("os").errno.EINVAL, syscall), { hostname });
  const bytes = binding.convertAddress(hostname);
  const [parts, zone] = bytes.length === 4 ? [[...bytes], "in-addr"] : [[...bytes.toString("hex")], "ip6"];
  return { type: "PTR", hostname, name: `${parts.reverse().join(".")}.${zone}.arpa`, syscall, shape: shapeFor("PTR") };
}

class ResolverBase {
  constructor(options = {}) {
    const { timeout = -1, tries = 4, maxTimeout = 0 } = options ?? {};
    errors.validateInt32(timeout, "options.timeout", -1);
    errors.validateInt32(tries, "options.tries", 1);
    errors.validateUint32(maxTimeout, "options.maxTimeout");
    this[kState] = {
      timeout: timeout < 0 ? USUAL_TIMEOUT : Math.max(timeout, 1),
      maxTimeout: Math.min(maxTimeout || Infinity, 2 ** 31 - 1),
      tries,
      servers: undefined,
      localAddresses: ["", ""],
      active: new Set(),
      waiting: [],
    };
  }

  cancel() {
    const state = this[kState];
    const queries = [...state.active, ...state.waiting.splice(0)];
    state.active.clear();
    for (const query of queries) {
      binding.cancel(query.handle);
      nextTick(finish, state, query, "ECANCELLED");
    }
  }

  getServers() {
    return serversOf(this[kState]).map(serverText);
  }

  setServers(list) {
    errors.validateArray(list, "servers");
    const servers = [];
    list.forEach((text, index) => {
      errors.validateString(text, `servers[${index}]`);
      servers.push(parseServer(text));
    });
    if (this[kState].active.size)
      throw errors.coded(
        Error,
        "ERR_DNS_SET_SERVERS_FAILED",
        `c-ares failed to set servers: "There are pending queries." [${list}]`,
      );
    this[kState].servers = servers;
  }

  setLocalAddress(first, second) {
    errors.validateString(first, "ipv4");
    if (second !== undefined) errors.validateString(second, "ipv6");
    const addresses = ["", ""];
    for (const address of second === undefined ? [first] : [first, second]) {
      const slot = [4, 6].indexOf(ipVersion(address));
      if (addresses[slot] !== "")
        throw errors.ERR_INVALID_ARG_VALUE("address", address, "must be the only address of its family");
      addresses[slot] = address;
    }
    this[kState].localAddresses = addresses;
  }
}

const CallbackResolver = class Resolver extends ResolverBase {};
const PromiseResolver = class Resolver extends ResolverBase {};

const questions = { resolve: anyType, reverse: backward };
for (const [name, type] of Object.entries(methodTypes))
  questions[name] = (hostname, options) => forward(type, hostname, options);

for (const [name, describe] of Object.entries(questions)) {
  mixin(CallbackResolver.prototype, {
    [name](subject, options, callback) {
      if (typeof options === "function") [options, callback] = [undefined, options];
      const details = describe(subject, options);
      errors.validateFunction(callback, "callback");
      start(this, details, callback);
    },
  });
  mixin(PromiseResolver.prototype, {
    [name](subject, options) {
      const details = describe(subject, options);
      return promising((done) => start(this, details, done));
    },
  });
}

Object.assign(exports, { CallbackResolver, PromiseResolver });
