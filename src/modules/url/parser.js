// The URL Standard's parser and serializer. A record has `scheme`, `username`, `password`, `host`, `port`, `path`,
// `query` and `fragment`, with null for an absent host, port, query or fragment. Its path is one string.
"use strict";

const bytes = native("bytes");

const defaultPorts = { __proto__: null, http: 80, https: 443, ws: 80, wss: 443, ftp: 21, file: null };
const isSpecial = (scheme) => scheme in defaultPorts;

const escapeCharacter = (character) => {
  const code = character.charCodeAt(0);
  return code < 0x80
    ? `%${code.toString(16).toUpperCase().padStart(2, "0")}`
    : encodeURIComponent(character.toWellFormed());
};
const encoder = (pattern) => (text) => text.replace(pattern, escapeCharacter);
const encode = {
  opaque: encoder(/[^ -~]/gu),
  fragment: encoder(/[^!-~]|["<>`]/gu),
  query: encoder(/[^!-~]|["#<>]/gu),
  specialQuery: encoder(/[^!-~]|["#<>']/gu),
  path: encoder(/[^!-~]|["#<>?^`{}]/gu),
  userinfo: encoder(/[^!-~]|["#<>?^`{}/:;=@[\\\]|]/gu),
  form: encoder(/[^\w*.\- ]/gu),
};

/** Malformed escapes stay, and malformed UTF-8 becomes U+FFFD. */
function percentDecode(text) {
  if (!text.includes("%")) return text;
  if (!/%(?![0-7][\da-f])/i.test(text)) return decodeURIComponent(text);
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) =>
    bytes.decode(
      0,
      Uint8Array.from(run.slice(1).split("%"), (hex) => parseInt(hex, 16)),
    ),
  );
}

function parseIPv4(host) {
  const parts = host.replace(/\.$/, "").split(".");
  const numbers = parts.map((part) =>
    /^0x[\da-f]*$/.test(part)
      ? parseInt(part.slice(2) || "0", 16)
      : /^0[0-7]*$/.test(part)
        ? parseInt(part, 8)
        : /^[1-9]\d*$/.test(part)
          ? +part
          : NaN,
  );
  const last = numbers.pop();
  if (parts.length > 4 || !numbers.every((number) => number < 256) || !(last < 256 ** (5 - parts.length)))
    return undefined;
  const address = numbers.reduce((sum, number, i) => sum + number * 256 ** (3 - i), last);
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join(".");
}

function parseIPv6(text) {
  const dotted = /(?<=:)((?:0|[1-9]\d{0,2})(?:\.(?:0|[1-9]\d{0,2})){3})$/.exec(text);
  if (dotted) {
    const octets = dotted[1].split(".").map(Number);
    if (octets.some((octet) => octet > 255)) return undefined;
    const piece = (at) => (octets[at] * 256 + octets[at + 1]).toString(16);
    text = `${text.slice(0, dotted.index)}${piece(0)}:${piece(2)}`;
  }
  const halves = text.split("::").map((half) => (half ? half.split(":") : []));
  const given = halves.flat();
  if (halves.length > 2 || !given.every((piece) => /^[\da-f]{1,4}$/i.test(piece))) return undefined;
  if (halves.length === 2 ? given.length > 7 : given.length !== 8) return undefined;
  const pieces = [...halves[0], ...Array(8 - given.length).fill("0"), ...(halves[1] ?? [])];
  const full = pieces.map((piece) => parseInt(piece, 16).toString(16)).join(":");
  const zeros = (run) => run[0].replaceAll(":", "").length;
  const [longest] = [...full.matchAll(/(?:^|:)0(?::0)+(?::|$)/g)].sort((a, b) => zeros(b) - zeros(a));
  return `[${longest ? `${full.slice(0, longest.index)}::${full.slice(longest.index + longest[0].length)}` : full}]`;
}

/** Spec: domain to ASCII. The replacements are the mappings that UTS #46 has changed since Unicode 15, which ICU 72 has. */
function domainToAscii(domain) {
  if (!/[^\0-\x7f]/.test(domain)) return domain.toLowerCase();
  return native("text").toASCII(
    domain
      .replace(/[\u17b4-\u17b5\u115f\u1160\u180e\u2061-\u2063\u206a-\u206f\u3164\uffa0\u{1d173}-\u{1d17a}]/gu, "")
      .replace(/[\u04c0\u10a0-\u10c5\u1e9e\u2132\u2183]/g, (letter) => letter.toLowerCase()),
  );
}

/** Undefined for an invalid host. */
function parseHost(text, special) {
  if (text[0] === "[") return text.at(-1) === "]" ? parseIPv6(text.slice(1, -1)) : undefined;
  if (!special) return /[\0\t\n\r #/:<>?@[\\\]^|]/.test(text) ? undefined : encode.opaque(text);
  const host = domainToAscii(percentDecode(text));
  if (host === "" || /[\0- #%/:<>?@[\\\]^|\x7f]/.test(host)) return undefined;
  return /(?:^|\.)(?:\d+|0x[\da-f]*)\.?$/.test(host) ? parseIPv4(host) : host;
}

/** Null for none or the scheme's own, and undefined for an invalid port. */
function parsePort(text, scheme) {
  if (!/^\d*$/.test(text) || text > 65535) return undefined;
  return text === "" || +text === defaultPorts[scheme] ? null : +text;
}

function parseAuthority(url, authority) {
  const at = authority.lastIndexOf("@");
  if (at >= 0) {
    const [, username, password] = /^([^:]*):?([^]*)$/.exec(authority.slice(0, at));
    Object.assign(url, { username: encode.userinfo(username), password: encode.userinfo(password) });
  }
  const [, host, port] = /^(\[[^\]]*\]?[^:]*|[^:]*)(?::([^]*))?$/.exec(authority.slice(at + 1));
  if (host === "" && (isSpecial(url.scheme) || at >= 0 || port !== undefined)) return false;
  url.host = parseHost(host, isSpecial(url.scheme));
  url.port = parsePort(port ?? "", url.scheme);
  return url.host !== undefined && url.port !== undefined;
}

const startsWithDrive = (text) => /^[a-z][:|](?:[/\\]|$)/i.test(text);

/** Appends the segments of `text`, which has no slash in front, to the path `base`. */
function appendPath(url, base, text) {
  if (/^[\w\-~/]*$/.test(text)) return `${base}/${text}`;
  const segments = base.split("/").slice(1);
  const parts = text.split(isSpecial(url.scheme) ? /[/\\]/ : "/");
  parts.forEach((part, i) => {
    const dots = /^(?:\.|%2e){1,2}$/i.test(part) ? part.replace(/%2e/gi, ".").length : 0;
    const isAtDrive = url.scheme === "file" && segments.length === 1 && /^[a-z]:$/i.test(segments[0]);
    if (dots === 2 && !isAtDrive) segments.pop();
    if (dots === 0)
      segments.push(
        url.scheme === "file" && !segments.length && startsWithDrive(part) ? `${part[0]}:` : encode.path(part),
      );
    else if (i === parts.length - 1) segments.push("");
  });
  return `/${segments.join("/")}`;
}

function setPath(url, text) {
  const special = isSpecial(url.scheme);
  url.path =
    text === "" && !special && url.host !== null
      ? ""
      : appendPath(url, "", text.replace(special ? /^[/\\]/ : /^\//, ""));
}

/** Takes from `base` what `text`, which has no scheme or authority, leaves out. */
function resolveAgainst(url, base, text) {
  Object.assign(url, { username: base.username, password: base.password, host: base.host, port: base.port });
  const drive = url.scheme === "file" ? (/^\/[a-z]:(?=\/|$)/i.exec(base.path)?.[0] ?? "") : "";
  if (text === "") {
    url.path = base.path;
    url.query ??= base.query;
  } else if (text[0] === "/" || (text[0] === "\\" && isSpecial(url.scheme))) {
    url.path = appendPath(url, startsWithDrive(text.slice(1)) ? "" : drive, text.slice(1));
  } else {
    const folder = base.path === drive ? drive : base.path.slice(0, Math.max(base.path.lastIndexOf("/"), 0));
    url.path = appendPath(url, url.scheme === "file" && startsWithDrive(text) ? "" : folder, text);
  }
  return url;
}

function parseFile(url, text, base) {
  const [authority, host] = /^[/\\]{2}([^/\\]*)/.exec(text) ?? [];
  if (authority === undefined && base) return resolveAgainst(url, base, text);
  const hasHost = host && !startsWithDrive(host);
  url.host = hasHost ? parseHost(host, true)?.replace(/^localhost$/, "") : "";
  setPath(url, authority === undefined ? text : text.slice(host && !hasHost ? 2 : authority.length));
  return url.host === undefined ? undefined : url;
}

const hasOpaquePath = (url) => url.host === null && url.path[0] !== "/";
const encodeQuery = (url, text) => (isSpecial(url.scheme) ? encode.specialQuery : encode.query)(text);

// Most URLs are already as they would be serialized, and then one pattern splits them.
const octet = String.raw`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const normalHost = String.raw`(?:(?!xn--)[a-z\d_-]+\.)*(?!xn--)[a-z][a-z\d_-]*|${octet}(?:\.${octet}){3}`;
const normalPath = String.raw`(?:/(?!\.|%2[eE])[\w!$-.:;=@[\]|~]*)`;
const normalRest = String.raw`(?:\?([!$-&(-;=?-~]*))?(?:#([!#-;=?-_a-~]*))?$`;
const normalAbsolute = new RegExp(
  String.raw`^(https?|wss?)://(${normalHost})(?::(\d{1,5}))?(${normalPath}*)${normalRest}`,
);
const normalRooted = new RegExp(`^(?!//)(${normalPath}+)${normalRest}`);
const MAX_NORMAL_LENGTH = 8192;

/** Undefined for a URL that needs more work, valid or not. */
function parseNormal(input, base) {
  if (input.length > MAX_NORMAL_LENGTH) return undefined;
  if (input[0] === "/") {
    const match = base !== undefined && defaultPorts[base.scheme] ? normalRooted.exec(input) : null;
    return match ? { ...base, path: match[1], query: match[2] ?? null, fragment: match[3] ?? null } : undefined;
  }
  const match = normalAbsolute.exec(input);
  if (match === null) return undefined;
  const scheme = match[1];
  const port = match[3] === undefined ? null : +match[3];
  if (port !== null && port > 65535) return undefined;
  return {
    scheme,
    username: "",
    password: "",
    host: match[2],
    port: port !== null && port === defaultPorts[scheme] ? null : port,
    path: match[4] || "/",
    query: match[5] ?? null,
    fragment: match[6] ?? null,
  };
}

/** Undefined for an invalid URL. */
const parse = (input, base) => parseNormal(input, base) ?? parseAny(input, base);

function parseAny(input, base) {
  if (/[\0- ]/.test(input)) input = input.replace(/^[\0- ]+|(?<![\0- ])[\0- ]+$|[\t\n\r]/g, "");
  const [, given, text, query, fragment] = /^(?:([a-z][a-z\d+.-]*):)?([^?#]*)(?:\?([^#]*))?(?:#([^]*))?$/i.exec(input);
  const scheme = given?.toLowerCase() ?? base?.scheme;
  if (scheme === undefined) return undefined;
  const url = { scheme, username: "", password: "", host: null, port: null, path: "", query: null, fragment: null };
  if (query !== undefined) url.query = encodeQuery(url, query);
  if (fragment !== undefined) url.fragment = encode.fragment(fragment);
  const special = isSpecial(scheme);
  if (base?.scheme !== scheme || (given && !special)) base = undefined;
  if (base && hasOpaquePath(base)) return input[0] === "#" ? { ...base, fragment: url.fragment } : undefined;
  if (scheme === "file") return parseFile(url, text, base);
  const authority = (special ? (base ? /^[/\\]{2,}([^/\\]*)/ : /^[/\\]*([^/\\]*)/) : /^\/\/([^/]*)/).exec(text);
  if (authority) {
    if (!parseAuthority(url, authority[1])) return undefined;
    setPath(url, text.slice(authority[0].length));
  } else if (base) {
    resolveAgainst(url, base, text);
  } else if (text[0] === "/") {
    setPath(url, text);
  } else {
    url.path =
      query === undefined && fragment === undefined ? encode.opaque(text) : encode.opaque(text).replace(/ $/, "%20");
  }
  return url;
}

function serialize({ scheme, username, password, host, port, path, query, fragment }) {
  const credentials = username || password ? `${username}${password && `:${password}`}@` : "";
  const authority =
    host !== null ? `//${credentials}${host}${port === null ? "" : `:${port}`}` : path.startsWith("//") ? "/." : "";
  return `${scheme}:${authority}${path}${query === null ? "" : `?${query}`}${fragment === null ? "" : `#${fragment}`}`;
}

Object.assign(exports, {
  escapeCharacter,
  parse,
  serialize,
  parseHost,
  domainToAscii,
  parsePort,
  setPath,
  encodeQuery,
  encode,
  percentDecode,
  isSpecial,
  hasOpaquePath,
  defaultPorts,
});
