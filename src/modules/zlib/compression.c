/* modules/zlib/compression.c: zlib's formats, Brotli and Zstandard, behind one step that can run on the thread pool. */
#include "base/library.h"
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"
#include "host/work.h"
#include "modules/zlib/codec_memory.h"
#include "runtime/interpreter/error.h"

/* For the constructors that take an allocator, which the shared library exports too. */
#define ZSTD_STATIC_LINKING_ONLY

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <errno.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* clang-format off */
#define ZLIB_FUNCTIONS(X) \
    X(deflateInit2_) X(deflate) X(deflateReset) X(deflateParams) X(deflateSetDictionary) X(inflateInit2_) \
    X(inflate) X(inflateReset) X(inflateSetDictionary) X(crc32_z)
#define PACKER_FUNCTIONS(X) \
    X(BrotliEncoderCreateInstance) X(BrotliEncoderSetParameter) \
    X(BrotliEncoderCompressStream) X(BrotliEncoderIsFinished)
#define UNPACKER_FUNCTIONS(X) \
    X(BrotliDecoderCreateInstance) X(BrotliDecoderSetParameter) \
    X(BrotliDecoderDecompressStream) X(BrotliDecoderGetErrorCode) X(BrotliDecoderErrorString)
#define ZSTD_FUNCTIONS(X) \
    X(ZSTD_createCCtx_advanced) X(ZSTD_freeCCtx) X(ZSTD_CCtx_setParameter) X(ZSTD_CCtx_setPledgedSrcSize) X(ZSTD_compressStream2) \
    X(ZSTD_CCtx_loadDictionary) X(ZSTD_createDCtx_advanced) X(ZSTD_DCtx_setParameter) X(ZSTD_decompressStream) \
    X(ZSTD_DCtx_loadDictionary) X(ZSTD_getErrorCode) X(ZSTD_getErrorString)
/* clang-format on */

LIBRARY_DECLARE(zlib, ZLIB_FUNCTIONS);
LIBRARY_DECLARE(brotli_packer, PACKER_FUNCTIONS);
LIBRARY_DECLARE(brotli_unpacker, UNPACKER_FUNCTIONS);
LIBRARY_DECLARE(zstd, ZSTD_FUNCTIONS);
LIBRARY_DEFINE(zstd, ZSTD_FUNCTIONS, "libzstd.so.1", "libzstd1");
LIBRARY_DEFINE(zlib, ZLIB_FUNCTIONS, "libz.so.1", "zlib1g");
LIBRARY_DEFINE(brotli_packer, PACKER_FUNCTIONS, "libbrotlienc.so.1", "libbrotli1");
LIBRARY_DEFINE(brotli_unpacker, UNPACKER_FUNCTIONS, "libbrotlidec.so.1", "libbrotli1");

/* The numbers of zlib.constants. */
typedef enum {
    DEFLATE = 1,
    INFLATE,
    GZIP,
    GUNZIP,
    DEFLATE_RAW,
    INFLATE_RAW,
    UNZIP,
    BROTLI_DECODE,
    BROTLI_ENCODE,
    ZSTD_ENCODE,
    ZSTD_DECODE
} Format;

/* Shared by its handle and the step under way, of which there is at most one. */
typedef struct Codec {
    Work work;
    int references;
    Format format;
    bool is_busy, has_ended;
    bool is_gzip;               /* known from the first byte, for UNZIP */
    bool is_single_step;        /* its library's state is freed as soon as one step is done */
    bool stops_at_first_member; /* of a gzip file */
    CodecMemory memory;
    size_t reported_size; /* of `memory`, as last reported to the collector */
    struct {
        int window_bits, level, memory_level, strategy;
    } zlib_options;
    union {
        z_stream stream;
        void *state; /* of the other libraries */
    };
    Bytes dictionary;
    Bytes input; /* a copy; what is past `taken` waits for the next step */
    size_t taken;
    /* The step */
    int flush, status;
    size_t limit;
    Bytes output;
    bool is_full;
    const char *problem;
} Codec;

static bool deflates(const Codec *codec) {
    return codec->format == DEFLATE || codec->format == GZIP || codec->format == DEFLATE_RAW;
}

/* Only Zstandard's encoder owns anything but memory: its worker threads. */
static void free_library_state(Codec *codec) {
    if (codec->format == ZSTD_ENCODE) zstd.ZSTD_freeCCtx(codec->state);
    if (codec->format >= BROTLI_DECODE) codec->state = nullptr;
    codec_memory_close(&codec->memory);
}

static void release(Work *work) {
    Codec *codec = (Codec *)work;
    free(codec->output.data);
    codec->output = (Bytes){0};
    codec->is_busy = false;
    if (--codec->references) return;
    free_library_state(codec);
    free(codec->dictionary.data);
    free(codec->input.data);
    free(codec);
}

static void fail(Codec *codec, int status, const char *problem) {
    codec->status = status;
    codec->problem = problem;
}

/* A zlib stream's dictionary is set when the stream asks for it, and a raw one's at once. */
static void set_dictionary(Codec *codec) {
    if (!codec->dictionary.size || codec->format == GZIP || (!deflates(codec) && codec->format != INFLATE_RAW)) return;
    (deflates(codec) ? zlib.deflateSetDictionary : zlib.inflateSetDictionary)(&codec->stream, codec->dictionary.data,
                                                                              (uInt)codec->dictionary.size);
}

static void *allocate_for_zlib(void *memory, uInt count, uInt size) {
    return codec_memory_allocate(memory, (size_t)count * size);
}

static bool start_zlib(Codec *codec) {
    auto options = codec->zlib_options;
    Format format = codec->format;
    int bits = format == DEFLATE_RAW || format == INFLATE_RAW ? -options.window_bits
               : format == UNZIP                              ? options.window_bits + 32
               : format == GZIP || format == GUNZIP           ? options.window_bits + 16
                                                              : options.window_bits;
    codec->is_gzip = format == GUNZIP;
    codec->stream = (z_stream){.zalloc = allocate_for_zlib, .zfree = codec_memory_free, .opaque = &codec->memory};
    int status = deflates(codec)
                     ? zlib.deflateInit2_(&codec->stream, options.level, Z_DEFLATED, bits, options.memory_level,
                                          options.strategy, ZLIB_VERSION, sizeof(z_stream))
                     : zlib.inflateInit2_(&codec->stream, bits, ZLIB_VERSION, sizeof(z_stream));
    if (status == Z_OK) set_dictionary(codec);
    return status == Z_OK;
}

static int inflate_members(Codec *codec) {
    z_stream *stream = &codec->stream;
    if (codec->format == UNZIP && !stream->total_in && stream->avail_in && *stream->next_in == 0x1F)
        codec->is_gzip = true;
    for (;;) {
        int status = zlib.inflate(stream, codec->flush);
        if (status == Z_NEED_DICT && codec->dictionary.size) {
            if (zlib.inflateSetDictionary(stream, codec->dictionary.data, (uInt)codec->dictionary.size) != Z_OK)
                return Z_NEED_DICT;
        } else if (status == Z_STREAM_END && codec->is_gzip && !codec->stops_at_first_member && stream->avail_in &&
                   *stream->next_in) {
            /* A gzip file may have several members, and then zeros. */
            zlib.inflateReset(stream);
        } else {
            return status;
        }
    }
}

/* Each of these fills what it can of `*room` bytes, and leaves how many are left. */
static void step_zlib(Codec *codec, uint8_t *out, size_t *room) {
    z_stream *stream = &codec->stream;
    stream->next_in = codec->input.data + codec->taken;
    stream->avail_in = (uInt)(codec->input.size - codec->taken);
    stream->next_out = out;
    stream->avail_out = (uInt)*room;
    int status = deflates(codec) ? zlib.deflate(stream, codec->flush) : inflate_members(codec);
    codec->taken = codec->input.size - stream->avail_in;
    *room = stream->avail_out;
    codec->has_ended = status == Z_STREAM_END;
    if (status == Z_NEED_DICT) {
        fail(codec, status, codec->dictionary.size ? "Bad dictionary" : "Missing dictionary");
    } else if (status < 0 && status != Z_BUF_ERROR) {
        fail(codec, status, stream->msg ? stream->msg : "zlib error");
    } else if (!codec->has_ended && *room && codec->flush == Z_FINISH) {
        fail(codec, Z_BUF_ERROR, "unexpected end of file");
    }
}

static void step_brotli(Codec *codec, uint8_t *out, size_t *room) {
    const uint8_t *in = codec->input.data + codec->taken;
    size_t left = codec->input.size - codec->taken;
    if (codec->format == BROTLI_ENCODE) {
        if (!brotli_packer.BrotliEncoderCompressStream(codec->state, codec->flush, &left, &in, room, &out, NULL))
            fail(codec, Z_STREAM_ERROR, "Compression failed");
        codec->has_ended = brotli_packer.BrotliEncoderIsFinished(codec->state);
    } else {
        BrotliDecoderResult result =
            brotli_unpacker.BrotliDecoderDecompressStream(codec->state, &left, &in, room, &out, NULL);
        codec->has_ended = result == BROTLI_DECODER_RESULT_SUCCESS;
        if (result == BROTLI_DECODER_RESULT_ERROR)
            fail(codec, brotli_unpacker.BrotliDecoderGetErrorCode(codec->state), "Decompression failed");
        if (result == BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT && *room && codec->flush == BROTLI_OPERATION_FINISH)
            fail(codec, Z_BUF_ERROR, "unexpected end of file");
    }
    codec->taken = codec->input.size - left;
}

/* Whether the bytes can begin a Zstandard frame or a skippable frame, whose first byte has any low four bits. */
static bool starts_zstd_frame(const uint8_t *bytes, size_t size) {
    size_t count = MIN(size, 4);
    return !memcmp(bytes, "\x28\xB5\x2F\xFD", count) ||
           ((bytes[0] & 0xF0) == 0x50 && !memcmp(bytes + 1, "\x2A\x4D\x18", count - 1));
}

static void step_zstd(Codec *codec, uint8_t *out, size_t *room) {
    ZSTD_inBuffer in = {codec->input.data, codec->input.size, codec->taken};
    ZSTD_outBuffer filled = {out, *room, 0};
    bool encodes = codec->format == ZSTD_ENCODE;
    /* A frame that is complete is followed by another only if there is more input. */
    while (!codec->problem && filled.pos < filled.size && !(codec->has_ended && in.pos == in.size)) {
        if (codec->has_ended && !encodes && !starts_zstd_frame(codec->input.data + in.pos, in.size - in.pos)) break;
        size_t left = encodes ? zstd.ZSTD_compressStream2(codec->state, &filled, &in, codec->flush)
                              : zstd.ZSTD_decompressStream(codec->state, &filled, &in);
        ZSTD_ErrorCode error = zstd.ZSTD_getErrorCode(left);
        if (error) fail(codec, error, zstd.ZSTD_getErrorString(error));
        codec->has_ended = !left && (!encodes || codec->flush == ZSTD_e_end);
        if (in.pos == in.size) break;
    }
    codec->taken = in.pos;
    *room -= filled.pos;
    if (!codec->problem && !codec->has_ended && *room && codec->flush == ZSTD_e_end)
        fail(codec, Z_BUF_ERROR, "unexpected end of file");
}

static int fill_output(Codec *codec) {
    enum { FIRST_ROOM = 16384, MAX_ROOM = 1 << 30 };
    do {
        size_t wanted = MIN(MAX(codec->output.size, FIRST_ROOM), MAX_ROOM),
               given = MIN(wanted, codec->limit - codec->output.size), room = given;
        uint8_t *data = reservation_extend(&codec->work.reservation, room)
                            ? realloc(codec->output.data, codec->output.size + room)
                            : NULL;
        if (!data) return -ENOMEM;
        codec->output.data = data;
        (codec->format < BROTLI_DECODE ? step_zlib
         : codec->format < ZSTD_ENCODE ? step_brotli
                                       : step_zstd)(codec, data + codec->output.size, &room);
        codec->output.size += given - room;
        codec->is_full = !room && !codec->problem &&
                         (!codec->has_ended || (codec->format == ZSTD_DECODE && codec->taken < codec->input.size));
    } while (codec->is_full && codec->output.size < codec->limit);
    return 0;
}

/* Brotli's encoder cannot recover from a failed allocation, so the allocator jumps out of it. */
static int fill_output_with_brotli_encoder(Codec *codec) {
    jmp_buf on_failure;
    codec->memory.on_failure = &on_failure;
    if (setjmp(on_failure)) return -ENOMEM;
    return fill_output(codec);
}

static int run_step(Work *work) {
    Codec *codec = (Codec *)work;
    /* Starting here means that only the calls that are running have a state, however many are queued. */
    bool is_started = !codec->is_single_step || codec->format >= BROTLI_DECODE || start_zlib(codec);
    int error = !is_started                      ? -EINVAL
                : codec->format == BROTLI_ENCODE ? fill_output_with_brotli_encoder(codec)
                                                 : fill_output(codec);
    codec->memory.on_failure = nullptr;
    if (codec->is_single_step || error) free_library_state(codec);
    return error;
}

/* Gives [output, how much input has been taken, whether there is more output, and for a failure its message, its number
 * and Brotli's name for it]. */
static Value finish_step(Context *cx, Work *work, int error, Value kept) {
    Codec *codec = (Codec *)work;
    pthread_mutex_lock(&codec->memory.lock);
    bool is_exhausted = codec->memory.has_failed;
    size_t reserved_size = codec->memory.reservation.quota ? codec->memory.reservation.size : 0;
    pthread_mutex_unlock(&codec->memory.lock);
    if (is_exhausted) return throw_out_of_memory(cx);
    if (error) return throw_system_error(cx, error, "zlib", NULL);
    if (reserved_size > codec->reported_size) heap_add_pressure(&cx->heap, reserved_size - codec->reported_size);
    codec->reported_size = reserved_size;
    Value output = cell_value(TRY(buffer_new(cx, codec->output.data, codec->output.size)));
    bool has_name = codec->problem && codec->format == BROTLI_DECODE && !strcmp(codec->problem, "Decompression failed");
    const char *name = has_name ? brotli_unpacker.BrotliDecoderErrorString(codec->status) : NULL;
    return cell_value(
        array_from(cx, VALUES(output, int64_value((int64_t)codec->taken), boolean_value(codec->is_full),
                              text_value(cx, codec->problem), int_value(codec->status), text_value(cx, name))));
}

typedef struct CodecHandle {
    Object object;
    Codec *codec; /* NULL once closed */
} CodecHandle;

static void close_handle(Context *cx, Object *object) {
    CodecHandle *handle = (CodecHandle *)object;
    if (handle->codec && handle->codec->is_busy) {
        handle->codec->references--;
    } else if (handle->codec) {
        release(&handle->codec->work);
    }
    *handle = (CodecHandle){handle->object};
}

static const ObjectClass codec_class = {"Object", .size = sizeof(CodecHandle), .finalize = close_handle};

static Codec *idle_codec(Context *cx, Value value) {
    CodecHandle *handle = as_instance(value, &codec_class);
    if (handle && handle->codec && !handle->codec->is_busy && handle->codec->memory.reservation.quota)
        return handle->codec;
    FAIL(throw_coded(cx, INTRINSIC_Error, "ERR_INVALID_STATE", "The codec is closed or in use"));
}

static bool start_brotli(Codec *codec, const Args *args) {
    bool encodes = codec->format == BROTLI_ENCODE;
    codec->state =
        encodes ? (void *)brotli_packer.BrotliEncoderCreateInstance(codec_memory_allocate, codec_memory_free,
                                                                    &codec->memory)
                : brotli_unpacker.BrotliDecoderCreateInstance(codec_memory_allocate, codec_memory_free, &codec->memory);
    bool ok = codec->state;
    for (size_t i = 2; ok && i < args->count; i += 2) {
        uint32_t key = (uint32_t)int_arg(args, i), value = (uint32_t)int_arg(args, i + 1);
        ok = encodes ? brotli_packer.BrotliEncoderSetParameter(codec->state, key, value)
                     : brotli_unpacker.BrotliDecoderSetParameter(codec->state, key, value);
    }
    return ok;
}

/* A key of -1 is for the size of the input. */
static bool start_zstd(Codec *codec, const Args *args) {
    bool encodes = codec->format == ZSTD_ENCODE;
    ZSTD_customMem allocator = {codec_memory_allocate, codec_memory_free, &codec->memory};
    void *state = codec->state =
        TRY(encodes ? (void *)zstd.ZSTD_createCCtx_advanced(allocator) : zstd.ZSTD_createDCtx_advanced(allocator));
    Bytes words = codec->dictionary;
    size_t result = 0;
    for (size_t i = 2; !zstd.ZSTD_getErrorCode(result) && i < args->count; i += 2) {
        int key = int_arg(args, i), value = int_arg(args, i + 1);
        result = !encodes   ? zstd.ZSTD_DCtx_setParameter(state, key, value)
                 : key >= 0 ? zstd.ZSTD_CCtx_setParameter(state, key, value)
                            : zstd.ZSTD_CCtx_setPledgedSrcSize(state, (uint64_t)number_arg(args, i + 1));
    }
    TRY(!zstd.ZSTD_getErrorCode(result));
    return !zstd.ZSTD_getErrorCode(encodes ? zstd.ZSTD_CCtx_loadDictionary(state, words.data, words.size)
                                           : zstd.ZSTD_DCtx_loadDictionary(state, words.data, words.size));
}

/* The thread pool cannot collect unreachable codecs when the limit is near, so that is done before one starts. */
static void ensure_headroom(Context *cx, Format format) {
    MemoryReservation probe = {};
    if (!reservation_open(&probe, &cx->memory, format < BROTLI_DECODE ? 512 << 10 : 16 << 20))
        heap_collect(&cx->heap, true);
    reservation_close(&probe);
}

/* (format, dictionary, and then window bits, level, memory level and strategy, or the other libraries' keys
 * and values) */
static Value open_codec(Context *cx, const Args *args) {
    Format format = (Format)int_arg(args, 0);
    Library *library = format >= ZSTD_ENCODE     ? &zstd.library
                       : format == BROTLI_ENCODE ? &brotli_packer.library
                       : format == BROTLI_DECODE ? &brotli_unpacker.library
                                                 : &zlib.library;
    if (!library_load(library)) return throw_error(cx, INTRINSIC_Error, "%s", library->error);
    CodecHandle *handle = object_create(cx, &codec_class, NULL);
    Codec *codec = handle->codec = calloc(1, sizeof *codec);
    if (!codec) return throw_out_of_memory(cx);
    *codec = (Codec){.work = {run_step, finish_step, release},
                     .references = 1,
                     .format = format,
                     .is_single_step = callee_variant(args),
                     .memory.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!codec->is_single_step) ensure_headroom(cx, format);
    TRY(heap_lend(&cx->heap, &codec->memory.reservation, sizeof *codec));
    if (!is_undefined(arg(args, 1)))
        codec->dictionary.data = (uint8_t *)TRY(work_copy(cx, args->values[1], &codec->dictionary.size));
    if (format < BROTLI_DECODE)
        codec->zlib_options =
            (typeof(codec->zlib_options)){int_arg(args, 2), int_arg(args, 3), int_arg(args, 4), int_arg(args, 5)};
    bool is_started = format < BROTLI_DECODE ? codec->is_single_step || start_zlib(codec)
                                             : (format < ZSTD_ENCODE ? start_brotli : start_zstd)(codec, args);
    if (codec->memory.has_failed) return throw_out_of_memory(cx);
    heap_add_pressure(&cx->heap, codec->reported_size = codec->memory.reservation.size);
    if (is_started) return cell_value(handle);
    return throw_coded(cx, INTRINSIC_Error, "ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed");
}

/* (mode, codec, new input or undefined to go on, flush, most bytes of output). See work_perform for the mode. */
static Value step(Context *cx, const Args *args) {
    Codec *codec = TRY(idle_codec(cx, arg(args, 1)));
    if (!is_undefined(arg(args, 2))) {
        size_t size;
        char *copy = TRY(work_copy(cx, args->values[2], &size));
        free(codec->input.data);
        codec->input = (Bytes){(uint8_t *)copy, size};
        codec->taken = 0;
    }
    if (!codec->input.data || codec->input.size > UINT32_MAX)
        return throw_coded(cx, INTRINSIC_RangeError, "ERR_OUT_OF_RANGE", "The input must be under 4 GB");
    codec->flush = int_arg(args, 3);
    codec->limit = (size_t)fmax(number_arg(args, 4), 1);
    codec->is_busy = true;
    codec->references++;
    return work_perform(cx, &codec->work, codec->input.size, arg(args, 0), args->values[1]);
}

/* (codec), for zlib's formats */
static Value reset(Context *cx, const Args *args) {
    Codec *codec = TRY(idle_codec(cx, arg(args, 0)));
    if (codec->format >= BROTLI_DECODE) return VALUE_FALSE;
    (deflates(codec) ? zlib.deflateReset : zlib.inflateReset)(&codec->stream);
    set_dictionary(codec);
    codec->problem = NULL;
    codec->is_gzip = codec->format == GUNZIP;
    return VALUE_TRUE;
}

/* (codec, level, strategy), just after a flush */
static Value retune(Context *cx, const Args *args) {
    Codec *codec = TRY(idle_codec(cx, arg(args, 0)));
    if (!deflates(codec)) return VALUE_UNDEFINED;
    codec->stream.avail_in = codec->stream.avail_out = 0;
    codec->stream.next_out = (uint8_t *)codec;
    zlib.deflateParams(&codec->stream, int_arg(args, 1), int_arg(args, 2));
    return VALUE_UNDEFINED;
}

/* (codec) leaves what follows the first member of a gzip file unconsumed. */
static Value stop_at_first_member(Context *cx, const Args *args) {
    TRY(idle_codec(cx, arg(args, 0)))->stops_at_first_member = true;
    return VALUE_UNDEFINED;
}

static Value close_codec(Context *cx, const Args *args) {
    if (as_instance(arg(args, 0), &codec_class)) close_handle(cx, as_object(args->values[0]));
    return VALUE_UNDEFINED;
}

/* (data, start) */
static Value checksum(Context *cx, const Args *args) {
    Bytes data;
    if (!LIBRARY_LOAD(zlib)) return throw_error(cx, INTRINSIC_Error, "%s", zlib.library.error);
    TRY(bytes_of(cx, arg(args, 0), &data));
    return int64_value((int64_t)zlib.crc32_z((uint32_t)int_arg(args, 1), data.data, data.size));
}

const PropertySpec compression_binding[] = {
    METHOD_VARIANT("open", open_codec, 2, false),
    METHOD_VARIANT("openBriefly", open_codec, 2, true),
    METHOD("step", step, 5),
    METHOD("reset", reset, 1),
    METHOD("retune", retune, 3),
    METHOD("stopAtFirstMember", stop_at_first_member, 1),
    METHOD("close", close_codec, 1),
    METHOD("crc32", checksum, 2),
    {0},
};
