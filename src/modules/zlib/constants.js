// The numbers that zlib, Brotli and Zstandard define, under Node's names.
"use strict";

const constants = Object.create(null);

function count(prefix, names, first = 0) {
  names.split(" ").forEach((name, index) => (constants[prefix + name] = first + index));
}

const results = "VERSION_ERROR BUF_ERROR MEM_ERROR DATA_ERROR STREAM_ERROR ERRNO OK STREAM_END NEED_DICT";
count("Z_", results, -6);
count("Z_", "NO_FLUSH PARTIAL_FLUSH SYNC_FLUSH FULL_FLUSH FINISH BLOCK");
count("Z_", "DEFAULT_COMPRESSION NO_COMPRESSION BEST_SPEED", -1);
count("Z_", "DEFAULT_STRATEGY FILTERED HUFFMAN_ONLY RLE FIXED");
count(
  "",
  "DEFLATE INFLATE GZIP GUNZIP DEFLATERAW INFLATERAW UNZIP BROTLI_DECODE BROTLI_ENCODE ZSTD_COMPRESS ZSTD_DECOMPRESS",
  1,
);
count("ZSTD_e_", "continue flush end");
count("ZSTD_", "fast dfast greedy lazy lazy2 btlazy2 btopt btultra btultra2", 1);
count("ZSTD_c_", "compressionLevel windowLog hashLog chainLog searchLog minMatch targetLength strategy", 100);
count("ZSTD_c_", "contentSizeFlag checksumFlag dictIDFlag", 200);
count("ZSTD_d_", "windowLogMax", 100);
count("ZSTD_error_", "prefix_unknown", 10);
count("ZSTD_error_", "frameParameter_windowTooLarge", 16);
count("ZSTD_error_", "corruption_detected", 20);
count("ZSTD_error_", "checksum_wrong", 22);
count("ZSTD_error_", "dictionary_wrong", 32);
count("ZSTD_error_", "srcSize_wrong", 72);
count("BROTLI_OPERATION_", "PROCESS FLUSH FINISH EMIT_METADATA");
count("BROTLI_MODE_", "GENERIC TEXT FONT");
count(
  "BROTLI_PARAM_",
  "MODE QUALITY LGWIN LGBLOCK DISABLE_LITERAL_CONTEXT_MODELING SIZE_HINT LARGE_WINDOW NPOSTFIX NDIRECT",
);
count("BROTLI_DECODER_PARAM_", "DISABLE_RING_BUFFER_REALLOCATION LARGE_WINDOW");

// The least, the most and the default.
const limits = {
  Z_: { WINDOWBITS: [8, 15, 15], CHUNK: [64, Infinity, 16384], MEMLEVEL: [1, 9, 8], LEVEL: [-1, 9, -1] },
  BROTLI_: { QUALITY: [0, 11, 11], WINDOW_BITS: [10, 24], INPUT_BLOCK_BITS: [16, 24] },
};
for (const [prefix, table] of Object.entries(limits)) {
  for (const [name, values] of Object.entries(table)) {
    values.forEach((value, index) => (constants[`${prefix}${["MIN", "MAX", "DEFAULT"][index]}_${name}`] = value));
  }
}
Object.assign(constants, {
  Z_BEST_COMPRESSION: 9,
  ZSTD_CLEVEL_DEFAULT: 3,
  BROTLI_DEFAULT_MODE: 0,
  BROTLI_DEFAULT_WINDOW: 22,
  BROTLI_LARGE_MAX_WINDOW_BITS: 30,
});

const codes = {};
for (const name of results.split(" ")) codes[(codes[`Z_${name}`] = constants[`Z_${name}`])] = `Z_${name}`;

exports.constants = Object.freeze(constants);
exports.codes = Object.freeze(codes);
