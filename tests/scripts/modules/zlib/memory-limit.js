// modes: default
// A compressor's working memory counts toward --max-memory, and is released with the compressor.
const { spawnSync } = require("node:child_process");

const programs = {
  "retained gzip streams": "const all = []; for (let i = 0; i < 1000; i++) all.push(zlib.createGzip())",
  "large Zstandard tables": "zlib.createZstdCompress({ params: { [zlib.constants.ZSTD_c_compressionLevel]: 22 } }).write('text')",
  "large Brotli tables": "zlib.brotliCompressSync(Buffer.alloc(1 << 22), { params: { [zlib.constants.BROTLI_PARAM_LGWIN]: 24 } })",
  "unreachable gzip streams": "(function next(i) { zlib.createGzip(); if (i) setImmediate(next, i - 1) })(500)",
  "queued gzip calls": "for (let i = 0; i < 500; i++) zlib.gzip('text', (error) => { if (error) throw error })",
};
for (const [name, source] of Object.entries(programs)) {
  const { status, stderr } = spawnSync(process.execPath, ["--max-memory=32", "-e", source], { encoding: "utf8" });
  console.log(`${name}:`, status, /memory/.test(stderr));
}
