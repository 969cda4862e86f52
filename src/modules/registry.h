/* modules/registry.h: the table of modules. One row registers one directory of src/modules, with any of:
 *
 *   SPECIFIER(name, script)   `require(name)` loads `script`. Unless `name` starts with `node:`, that prefix is
 * optional. BINDING(name)             `native("name")` returns the functions of `const PropertySpec name_binding[]`.
 *   GLOBALS(script, ...)      Each GLOBAL(name) or ENUMERABLE_GLOBAL(name) is an export of `script`, loaded on first
 * read.
 *
 * A script is named by its path under src/modules, without the extension. The build embeds every script, so those that
 * only other scripts load need no entry. A user of the table defines the five macros, then expands MODULES. */
#pragma once

#include "runtime/object/intrinsics.h"

/* clang-format off */
#define MODULES(X) \
    X(abort, GLOBALS("abort/abort", GLOBAL(AbortController) GLOBAL(AbortSignal))) \
    X(assert, SPECIFIER("assert", "assert/assert") SPECIFIER("assert/strict", "assert/strict")) \
    X(async_hooks, SPECIFIER("async_hooks", "async_hooks/async_hooks")) \
    X(blob, GLOBALS("blob/blob", GLOBAL(Blob) GLOBAL(File))) \
    X(buffer, SPECIFIER("buffer", "buffer/buffer")) \
    X(child_process, SPECIFIER("child_process", "child_process/child_process") BINDING(children)) \
    X(console, SPECIFIER("console", "console/console") BINDING(console)) \
    X(constants, SPECIFIER("constants", "constants/constants")) \
    X(crypto, SPECIFIER("crypto", "crypto/crypto") BINDING(certificates) BINDING(ciphers) BINDING(crypto_jobs) \
      BINDING(edwards) BINDING(hashes) BINDING(keys) BINDING(primes) GLOBALS("crypto/web_crypto", ENUMERABLE_GLOBAL(crypto) \
      GLOBAL(Crypto) GLOBAL(CryptoKey) GLOBAL(SubtleCrypto))) \
    X(dgram, SPECIFIER("dgram", "dgram/dgram") BINDING(udp)) \
    X(diagnostics_channel, SPECIFIER("diagnostics_channel", "diagnostics_channel/diagnostics_channel")) \
    X(dns, SPECIFIER("dns", "dns/dns") SPECIFIER("dns/promises", "dns/promises") BINDING(dns)) \
    X(dom_exception, GLOBALS("dom_exception/dom_exception", GLOBAL(DOMException))) \
    X(encoding, BINDING(text) GLOBALS("encoding/encoding", GLOBAL(TextEncoder) GLOBAL(TextDecoder) \
      ENUMERABLE_GLOBAL(atob) ENUMERABLE_GLOBAL(btoa))) \
    X(event_target, GLOBALS("event_target/event_target", GLOBAL(Event) GLOBAL(EventTarget) GLOBAL(CustomEvent) \
      GLOBAL(ErrorEvent))) \
    X(events, SPECIFIER("events", "events/events")) \
    X(fetch, BINDING(accumulator) GLOBALS("fetch/fetch", ENUMERABLE_GLOBAL(fetch) GLOBAL(Request) GLOBAL(Response) \
      GLOBAL(Headers) GLOBAL(FormData))) \
    X(fs, SPECIFIER("fs", "fs/fs") SPECIFIER("fs/promises", "fs/promises") BINDING(fs)) \
    X(http, SPECIFIER("http", "http/http") BINDING(http)) \
    X(http_transport, BINDING(http2)) \
    X(https, SPECIFIER("https", "https/https")) \
    X(messaging, BINDING(ports) GLOBALS("messaging/messaging", GLOBAL(MessageChannel) GLOBAL(MessagePort) \
      GLOBAL(BroadcastChannel) GLOBAL(MessageEvent)) GLOBALS("messaging/clone", ENUMERABLE_GLOBAL(structuredClone))) \
    X(module, SPECIFIER("module", "module/module")) \
    X(navigator, GLOBALS("navigator/navigator", ENUMERABLE_GLOBAL(navigator))) \
    X(net, SPECIFIER("net", "net/net") BINDING(sockets)) \
    X(os, SPECIFIER("os", "os/os") BINDING(os)) \
    X(path, SPECIFIER("path", "path/path") SPECIFIER("path/posix", "path/posix") \
      SPECIFIER("path/win32", "path/win32")) \
    X(perf_hooks, SPECIFIER("perf_hooks", "perf_hooks/perf_hooks") GLOBALS("perf_hooks/perf_hooks", \
      ENUMERABLE_GLOBAL(performance) GLOBAL(PerformanceObserver) GLOBAL(Performance) GLOBAL(PerformanceEntry) \
      GLOBAL(PerformanceMark) GLOBAL(PerformanceMeasure) GLOBAL(PerformanceObserverEntryList) \
      GLOBAL(PerformanceResourceTiming))) \
    X(process, SPECIFIER("process", "process/process") BINDING(process)) \
    X(punycode, SPECIFIER("punycode", "punycode/punycode")) \
    X(querystring, SPECIFIER("querystring", "querystring/querystring")) \
    X(readline, SPECIFIER("readline", "readline/readline") SPECIFIER("readline/promises", "readline/promises")) \
    X(stream, SPECIFIER("stream", "stream/stream") SPECIFIER("stream/consumers", "stream/consumers") \
      SPECIFIER("stream/promises", "stream/promises") SPECIFIER("stream/web", "stream/web")) \
    X(string_decoder, SPECIFIER("string_decoder", "string_decoder/string_decoder")) \
    X(test, SPECIFIER("node:test", "test/test")) \
    X(timers, SPECIFIER("timers", "timers/timers") SPECIFIER("timers/promises", "timers/promises")) \
    X(tls, SPECIFIER("tls", "tls/tls") BINDING(tls_contexts) BINDING(tls_sessions)) \
    X(tty, SPECIFIER("tty", "tty/tty")) \
    X(url, SPECIFIER("url", "url/url") GLOBALS("url/whatwg", GLOBAL(URL) GLOBAL(URLSearchParams))) \
    X(url_pattern, GLOBALS("url_pattern/url_pattern", GLOBAL(URLPattern))) \
    X(util, SPECIFIER("util", "util/util") SPECIFIER("util/types", "util/types")) \
    X(v8, SPECIFIER("v8", "v8/v8")) \
    X(vm, SPECIFIER("vm", "vm/vm") BINDING(vm)) \
    X(wasi, SPECIFIER("wasi", "wasi/wasi") BINDING(wasi)) \
    X(web_streams, GLOBALS("web_streams/web_streams", GLOBAL(ReadableStream) GLOBAL(ReadableStreamDefaultReader) \
      GLOBAL(ReadableStreamDefaultController) GLOBAL(ReadableStreamBYOBReader) GLOBAL(ReadableStreamBYOBRequest) \
      GLOBAL(ReadableByteStreamController) GLOBAL(WritableStream) GLOBAL(WritableStreamDefaultWriter) \
      GLOBAL(WritableStreamDefaultController) GLOBAL(TransformStream) GLOBAL(TransformStreamDefaultController) \
      GLOBAL(CountQueuingStrategy) GLOBAL(ByteLengthQueuingStrategy) GLOBAL(TextEncoderStream) \
      GLOBAL(TextDecoderStream) GLOBAL(CompressionStream) GLOBAL(DecompressionStream))) \
    X(websocket, GLOBALS("websocket/websocket", GLOBAL(WebSocket) GLOBAL(CloseEvent))) \
    X(worker_threads, SPECIFIER("worker_threads", "worker_threads/worker_threads") BINDING(workers)) \
    X(zlib, SPECIFIER("zlib", "zlib/zlib") BINDING(compression))
/* clang-format on */

/* The properties that every GLOBALS entry adds to a global object. */
extern const PropertySpec module_globals[];
