// What dns.lookup and the resolvers share.
"use strict";

// c-ares's ARES_E statuses, from 1.
const statuses = (
  "NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT OF FILE NOMEM " +
  "DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED"
).split(" ");

/** The record type that each method asks for. */
const methodTypes = { resolve4: "A", resolve6: "AAAA" };
for (const type of "Any Caa Cname Mx Naptr Ns Ptr Soa Srv Tlsa Txt".split(" "))
  methodTypes[`resolve${type}`] = type.toUpperCase();

/** Unlike in a promise's executor, what `start` throws is thrown. */
function promising(start, toResult = (result) => result) {
  const { promise, resolve, reject } = Promise.withResolvers();
  start((error, ...results) => (error ? reject(error) : resolve(toResult(...results))));
  return promise;
}

const toAscii = (hostname) => (/[^\0-\x7f]/.test(hostname) ? (native("text").toASCII(hostname) ?? hostname) : hostname);

Object.assign(exports, { statuses, methodTypes, promising, toAscii });
