// Request, Response, Headers and FormData, with no network.
const attempt = async (action) => {
  try {
    return await action();
  } catch (error) {
    return error.name;
  }
};
const url = "http://127.0.0.1/";
const parseForm = (body, type = "multipart/form-data; boundary=b") =>
  new Response(body, { headers: { "content-type": type } }).formData().then((form) => [...form].map(([name, value]) => [name, value.name ?? value]));
const formatPart = (head, content) => `--b\r\n${head}\r\n\r\n${content}\r\n--b--\r\n`;
const cases = {
  "symbol as a header name": () => new Headers({ [Symbol()]: "a" }),
  "get with no name": () => new Headers().get(),
  "copied cookies": () => new Headers(new Headers([["set-cookie", "a"], ["Set-Cookie", "b"]])).getSetCookie(),
  "joined cookies": () => new Headers([["cookie", "a"], ["cookie", "b"]]).get("cookie"),
  "null headers": () => new Request(url, { headers: null }),
  "enumerable members": () => [Headers, FormData, Request, Response].map((Class) => Object.keys(Class.prototype).length > 5),
  "keepalive with a stream": () => new Request(url, { method: "POST", body: new ReadableStream(), duplex: "half", keepalive: true }),
  "referrer reset by init": () => new Request(new Request(url, { referrer: url }), { method: "PUT" }).referrer,
  "cloned headers are separate": () => {
    const request = new Request(url);
    request.clone().headers.set("a", "b");
    return [...request.headers];
  },
  "immutable headers": () => Response.redirect(url).headers.set("a", "b"),
  "textStream": async () => (await Array.fromAsync(new Response("\ufeffé").textStream())).join(""),
  "textStream with no body": () => Array.fromAsync(new Response().textStream()),
  "blob type": async () => (await new Response("", { headers: { "content-type": 'x, Text/HTML; a="b", text/html' } }).blob()).type,
  "bytes are a copy": async () => {
    const response = new Response(new Uint8Array(100_000));
    const clone = response.clone();
    (await response.bytes())[0] = 1;
    return (await clone.bytes())[0];
  },
  "set keeps the position": () => {
    const form = new FormData();
    for (const name of "abab") form.append(name, "1");
    form.set("a", "2");
    return [...form].join(" ");
  },
  "U+2028 in a file name": () => parseForm(formatPart('Content-Disposition: form-data; name="a"; filename="x\u2028y"', "1")),
  "encoded file name": () => parseForm(formatPart("Content-Disposition: form-data; name=\"a\"; filename*=UTF-8''%C3%A9", "1")),
  "base64 part": () => parseForm(formatPart('Content-Disposition: form-data; name="a"\r\nContent-Transfer-Encoding: base64', "aGk=")),
  "quoted boundary": () => parseForm(formatPart('Content-Disposition: form-data; name="a"', "1"), 'multipart/form-data; x="; boundary=c"; boundary="b"'),
  "no boundary": () => parseForm("--undefined--", "multipart/form-data"),
};
for (const [label, action] of Object.entries(cases)) console.log(`${label}:`, JSON.stringify(await attempt(action)));
