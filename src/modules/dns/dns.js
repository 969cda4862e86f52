// node:dns. Lookups go through the system's resolver, and questions for particular records through c-ares.
"use strict";

const binding = native("os");
const { ipVersion } = native("sockets");
const errors = require("host/errors");
const { defineLazy, nextTick, kPromisify } = require("host/tools");
const { statuses, methodTypes, promising, toAscii } = require("modules/dns/common");

const { ADDRCONFIG, V4MAPPED, ALL } = binding;
const orders = ["verbatim", "ipv4first", "ipv6first"];
let defaultOrder = "verbatim";

function lookupError(error, hostname) {
  const code = error.code === "EAI_NONAME" || error.code === "EAI_NODATA" ? "ENOTFOUND" : error.code;
  return Object.assign(error, { message: `${error.syscall} ${code} ${hostname}`, code, hostname });
}

function readOptions(given) {
  const options = typeof given === "number" ? { family: given } : (given ?? {});
  if (typeof options !== "object") throw errors.ERR_INVALID_ARG_TYPE("options", ["integer", "object"], options);
  const family = { IPv4: 4, IPv6: 6 }[options.family] ?? options.family ?? 0;
  const [hints, all, verbatim] = [options.hints ?? 0, options.all ?? false, options.verbatim ?? undefined];
  errors.validateNumber(hints, "options.hints");
  if (hints & ~(ADDRCONFIG | V4MAPPED | ALL)) throw errors.ERR_INVALID_ARG_VALUE("hints", hints);
  errors.validateOneOf(family, "options.family", [0, 4, 6]);
  errors.validateBoolean(all, "options.all");
  if (verbatim !== undefined) errors.validateBoolean(verbatim, "options.verbatim");
  const order = options.order ?? { true: "verbatim", false: "ipv4first" }[verbatim] ?? defaultOrder;
  errors.validateOneOf(order, "options.order", orders);
  return { family, hints, all, order };
}

const emptyName = (hostname) => errors.ERR_INVALID_ARG_VALUE("hostname", hostname, "must be a non-empty string");

function lookup(hostname, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  if (hostname) errors.validateString(hostname, "hostname");
  errors.validateFunction(callback, "callback");
  if (!hostname) throw emptyName(hostname);
  if (hostname.includes("\0"))
    throw errors.ERR_INVALID_ARG_VALUE("hostname", hostname, "must be a string without null bytes");
  const { family, hints, all, order } = readOptions(options);
  function onFound(error, addresses) {
    if (error) return callback(lookupError(error, hostname));
    const found = addresses.map((address) => ({ address, family: ipVersion(address) }));
    if (order !== "verbatim") found.sort((a, b) => (a.family - b.family) * (order === "ipv4first" ? 1 : -1));
    return all ? callback(null, found) : callback(null, found[0].address, found[0].family);
  }
  if (ipVersion(hostname)) nextTick(onFound, null, [hostname]);
  else binding.lookUp(onFound, toAscii(hostname), family, hints, -1);
  return {};
}

function lookupService(address, givenPort, callback) {
  if (arguments.length !== 3) throw errors.ERR_MISSING_ARGS("address", "port", "callback");
  if (!ipVersion(address)) throw errors.ERR_INVALID_ARG_VALUE("address", address);
  const port = errors.validatePort(givenPort);
  errors.validateFunction(callback, "callback");
  const onFound = (error, names) => (error ? callback(lookupError(error, address)) : callback(null, ...names));
  binding.lookUp(onFound, address, 0, 0, port);
}

lookup[kPromisify] = (hostname, options) =>
  promising(
    (done) => (hostname ? lookup(hostname, options, done) : done(emptyName(hostname))),
    (address, family) => (family ? { address, family } : address),
  );

lookupService[kPromisify] = (...args) => {
  if (args.length !== 2) throw errors.ERR_MISSING_ARGS("address", "port");
  return promising(
    (done) => lookupService(...args, done),
    (hostname, service) => ({ hostname, service }),
  );
};

const resolvers = () => require("modules/dns/resolver");
let usualResolver;

const shared = {
  getDefaultResultOrder: () => defaultOrder,
  setDefaultResultOrder(order) {
    errors.validateOneOf(order, "dnsOrder", orders);
    defaultOrder = order;
  },
  /** Questions that are out keep the servers that they began with. */
  setServers(servers) {
    const resolver = new (resolvers().CallbackResolver)();
    resolver.setServers(servers);
    usualResolver = resolver;
  },
};
for (const status of statuses) shared[status === "OF" ? "EOF" : status] = `E${status}`;

/** Gives a form of the module its `Resolver`, and that class's methods as functions of the usual resolver. */
function addResolver(target, className) {
  for (const name of ["resolve", "reverse", "getServers", ...Object.keys(methodTypes)]) {
    target[name] = (...args) =>
      resolvers()[className].prototype[name].apply((usualResolver ??= new (resolvers().CallbackResolver)()), args);
  }
  return defineLazy(Object.assign(target, shared), { Resolver: () => resolvers()[className] });
}

Object.assign(addResolver(exports, "CallbackResolver"), { lookup, lookupService, ADDRCONFIG, V4MAPPED, ALL });
defineLazy(exports, {
  promises: () =>
    addResolver({ lookup: lookup[kPromisify], lookupService: lookupService[kPromisify] }, "PromiseResolver"),
});
