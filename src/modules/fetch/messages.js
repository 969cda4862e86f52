// Request and Response.
"use strict";

const errors = require("host/errors");
const { setTag, kInspect } = require("host/tools");
const { URL } = require("modules/url/whatwg");
const { Headers, isToken, freeze, isFrozen, receivedHeaders, makeMembersEnumerable } = require("modules/fetch/headers");
const { extractBody, addBodyMembers } = require("modules/fetch/body");
const { isNullBodyStatus } = require("modules/fetch/download");

function parseUrl(text) {
  try {
    return new URL(text);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${text}`, { cause });
  }
}

function readOptions(init) {
  if (init !== undefined && init !== null && Object(init) !== init)
    throw errors.ERR_INVALID_ARG_TYPE("init", "object", init);
  return init ?? {};
}

/** Gives a class a getter for each of `names`, the members of a body, and a way to be shown. */
function expose(Class, stateOf, names) {
  for (const name of names) {
    if (name in Class.prototype) continue;
    Object.defineProperty(Class.prototype, name, {
      get() {
        return stateOf(this)[name];
      },
      enumerable: true,
      configurable: true,
    });
  }
  addBodyMembers(Class, stateOf);
  makeMembersEnumerable(Class);
  setTag(Class);
  Class.prototype[kInspect] = function (depth, options, inspect) {
    return `${Class.name} ${inspect(Object.fromEntries(names.map((name) => [name, this[name]])), options)}`;
  };
}

function setBody(state, value, typeOverride) {
  const [body, type] = extractBody(value);
  if (type && !state.headers?.has("content-type")) state.getHeaders().set("content-type", typeOverride ?? type);
  state.body = body;
}

function cloneState(state, name) {
  if (state.body?.isUnusable) throw new TypeError(`${name}.clone: Body has already been consumed.`);
  const headers = state.headers && new Headers(state.headers);
  if (headers && isFrozen(state.headers)) freeze(headers);
  return Object.assign(new state.constructor(), state, { body: state.body?.clone(), headers });
}

const choices = {
  mode: ["cors", "same-origin", "no-cors"],
  credentials: ["same-origin", "omit", "include"],
  cache: ["default", "no-store", "reload", "no-cache", "force-cache", "only-if-cached"],
  redirect: ["follow", "manual", "error"],
  duplex: ["half"],
  priority: ["auto", "high", "low"],
  referrerPolicy: [
    "",
    "no-referrer",
    "no-referrer-when-downgrade",
    "same-origin",
    "origin",
    "strict-origin",
    "origin-when-cross-origin",
    "strict-origin-when-cross-origin",
    "unsafe-url",
  ],
};

class RequestState {
  method = "GET";
  url = "";
  parsedUrl;
  /** Undefined until there is a header or a program asks for the object. */
  headers;
  body;
  destination = "";
  referrer = "about:client";
  referrerPolicy = "";
  mode = "cors";
  credentials = "same-origin";
  cache = "default";
  redirect = "follow";
  integrity = "";
  keepalive = false;
  isReloadNavigation = false;
  isHistoryNavigation = false;
  duplex = "half";
  priority = "auto";
  signal;
  dispatcher;

  getHeaders() {
    return (this.headers ??= new Headers());
  }
}

class ResponseState {
  type = "default";
  url = "";
  redirected = false;
  status;
  statusText;
  /** Undefined until a program asks for it, in a response that was fetched. */
  headers;
  headerLines = "";
  body;

  constructor(status, statusText) {
    this.status = status;
    this.statusText = statusText;
  }

  getHeaders() {
    return (this.headers ??= receivedHeaders(this.headerLines));
  }
}

const choiceNames = Object.keys(choices);

function checkMethod(given) {
  const method = `${given}`;
  if (!isToken(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(connect|trace|track)$/i.test(method)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

/** Set only for the moment in which an instance is made around a state that already exists. */
let adopted;

function adopt(Class, state) {
  adopted = state;
  return new Class();
}

function takeAdopted() {
  const state = adopted;
  adopted = undefined;
  return state;
}

function applyOptions(state, options) {
  for (const name of choiceNames) {
    const value = options[name];
    if (value !== undefined) errors.validateOneOf((state[name] = `${value}`), `init.${name}`, choices[name]);
  }
  const { method, referrer, integrity, keepalive, signal, headers, window, dispatcher } = options;
  if (window !== undefined && window !== null) throw new TypeError("'window' option must be null");
  if (method !== undefined) state.method = checkMethod(method);
  if (referrer !== undefined) state.referrer = `${referrer}` && parseUrl(`${referrer}`).href;
  if (integrity !== undefined) state.integrity = `${integrity}`;
  if (keepalive !== undefined) state.keepalive = Boolean(keepalive);
  if (signal !== undefined) errors.validateSignal((state.signal = signal ?? undefined), "init.signal");
  if (headers !== undefined) state.headers = new Headers(headers);
  if (dispatcher) state.dispatcher = dispatcher;
  if (state.cache === "only-if-cached" && state.mode !== "same-origin")
    throw new TypeError("'only-if-cached' can be set only with 'same-origin' mode");
  if (state.mode === "no-cors" && !["GET", "HEAD", "POST"].includes(state.method))
    throw new TypeError(`'${state.method}' is unsupported in no-cors mode.`);
}

/** Returns the state of a Request, or undefined for any other value. */
let findRequestState;

/** Spec: the steps of the Request constructor. */
function createRequestState(input, init) {
  const options = init === undefined ? undefined : readOptions(init);
  const original = findRequestState(input);
  const state = new RequestState();
  if (original) {
    Object.assign(state, original, { headers: original.headers && new Headers(original.headers) });
    if (options && Object.keys(options).length) Object.assign(state, { referrer: "about:client", referrerPolicy: "" });
  } else {
    const url = parseUrl(`${input}`);
    if (url.username || url.password)
      throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${input}`);
    state.parsedUrl = url;
    state.url = url.href;
  }
  if (options) applyOptions(state, options);

  const content = options?.body ?? undefined;
  if (content === undefined && !state.body) return state;
  if (state.method === "GET" || state.method === "HEAD")
    throw new TypeError("Request with GET/HEAD method cannot have body.");
  if (content === undefined && state.body.isUnusable)
    throw new TypeError("Cannot construct a Request with a Request object that has already been used.");
  if (content === undefined) state.body = state.body.take();
  else setBody(state, content);
  if (state.body.bytes) return state;
  if (content !== undefined && options.duplex === undefined)
    throw new TypeError("RequestInit: duplex option is required when sending a body.");
  if (state.keepalive) throw new TypeError("RequestInit: keepalive cannot be used with a stream body.");
  if (state.mode === "no-cors") throw new TypeError('RequestInit: a stream body needs mode "same-origin" or "cors".');
  return state;
}

class Request {
  #state;
  #signal;

  static {
    findRequestState = (value) =>
      typeof value === "object" && value !== null && #state in value ? value.#state : undefined;
    const names =
      "method url headers destination referrer referrerPolicy mode credentials cache redirect integrity keepalive " +
      "isReloadNavigation isHistoryNavigation signal duplex";
    expose(this, (request) => request.#state, names.split(" "));
  }

  constructor(input, init = undefined) {
    if (!adopted && arguments.length === 0) throw errors.ERR_MISSING_ARGS("input");
    this.#state = takeAdopted() ?? createRequestState(input, init);
  }

  get headers() {
    return this.#state.getHeaders();
  }

  get signal() {
    const { signal } = this.#state;
    return (this.#signal ??= require("modules/abort/abort").AbortSignal.any(signal ? [signal] : []));
  }

  clone() {
    return adopt(Request, cloneState(this.#state, "Request"));
  }
}

const isRedirect = (status) => (status >= 301 && status <= 303) || status === 307 || status === 308;
const adoptResponse = (state) => adopt(Response, state);

function createResponseState(body, init, typeOverride) {
  const { status = 200, statusText = "", headers } = readOptions(init);
  const state = new ResponseState(+status & 0xffff, `${statusText}`);
  state.headers = new Headers(headers);
  if (!(state.status >= 200 && state.status <= 599))
    throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
  if (/[^\t -~\x80-\xff]/.test(state.statusText)) throw new TypeError("Invalid statusText");
  if (body === null) return state;
  if (isNullBodyStatus(state.status))
    throw new TypeError(`Response constructor: Invalid response status code ${state.status}`);
  setBody(state, body, typeOverride);
  return state;
}

class Response {
  #state;

  static {
    const names = "status statusText headers body bodyUsed ok redirected type url";
    expose(this, (response) => response.#state, names.split(" "));
  }

  constructor(body = null, init = undefined) {
    this.#state = takeAdopted() ?? createResponseState(body, init);
  }

  static error() {
    return adoptResponse(Object.assign(new ResponseState(0, ""), { type: "error" }));
  }

  static redirect(url, status = 302) {
    const location = parseUrl(`${url}`).href;
    if (!isRedirect(status | 0)) throw new RangeError(`Invalid status code ${status}`);
    return adoptResponse(Object.assign(new ResponseState(status | 0, ""), { headerLines: `location\n${location}\n` }));
  }

  static json(data, init = undefined) {
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    return adoptResponse(createResponseState(text, init, "application/json"));
  }

  get headers() {
    return this.#state.getHeaders();
  }

  get ok() {
    return this.#state.status >= 200 && this.#state.status <= 299;
  }

  clone() {
    return adoptResponse(cloneState(this.#state, "Response"));
  }
}

Object.assign(exports, {
  Request,
  Response,
  ResponseState,
  createRequestState,
  adoptResponse,
  isRedirect,
  referrerPolicies: choices.referrerPolicy,
});
