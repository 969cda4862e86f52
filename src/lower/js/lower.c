#include "lower/js/lower.h"

#include "frontend/syntax/parse.h"
#include "lower/js/helpers.h"
#include "lower/js/pass.h"
#include "lower/js/source_map.h"

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

/* A byte that is not UTF-8 travels as this plus itself: a lone surrogate, which valid text cannot hold. */
enum { STRAY_BYTE = 0xDC00 };

typedef struct Lowering {
    LoweringContext shop;
    const LowerOptions *options;
    Chars source;
    uint16_t *decoded;
    bool is_module;
    bool has_generators; /* the text so far may have some */
    uint32_t hidden_builtins;
    Printed passes[2];
    size_t pass_count;
} Lowering;

static bool decode(Lowering *lowering, const uint8_t *bytes, size_t size) {
    lowering->source = (Chars){.data = bytes, .length = (uint32_t)size};
    if (ascii_prefix_length(bytes, size) == size) return true;
    uint16_t *units = lowering->decoded = memory_alloc(lowering->shop.memory, size * sizeof *units);
    if (!units) return false;
    uint32_t length = 0;
    for (const uint8_t *at = bytes, *end = bytes + size; at < end;) {
        const uint8_t *start = at;
        uint32_t code_point = *at < 128 ? *at++ : utf8_decode(&at, end);
        if (code_point == 0xFFFD && (at - start != 3 || start[0] != 0xEF)) {
            while (start < at) units[length++] = STRAY_BYTE + *start++;
        } else if (code_point > 0xFFFF) {
            units[length++] = (uint16_t)(0xD7C0 + (code_point >> 10));
            units[length++] = 0xDC00 | (code_point & 0x3FF);
        } else {
            units[length++] = (uint16_t)code_point;
        }
    }
    lowering->source = (Chars){.utf16 = units, .length = length, .wide = true};
    return true;
}

static void encode(Text *out, Chars text) {
    if (!text.wide) {
        text_append(out, text.data, text.length);
        return;
    }
    uint8_t buffer[4096];
    for (uint32_t at = 0; at < text.length;) {
        size_t size = 0;
        while (at < text.length && size + 4 <= sizeof buffer) {
            uint32_t code_point = chars_next_code_point(text, &at);
            if (code_point < 128 || is_trail_surrogate(code_point)) {
                buffer[size++] = (uint8_t)code_point;
            } else {
                size += utf8_encode(code_point, buffer + size);
            }
        }
        text_append(out, buffer, size);
    }
}

static Chars current_text(const Lowering *lowering) {
    return lowering->pass_count ? lowering->passes[lowering->pass_count - 1].text : lowering->source;
}

static bool parse(Lowering *lowering, SyntaxStore *store, Arena *arena, SyntaxTree *tree) {
    SyntaxFailure *failure = lowering->shop.failure;
    ParseRequest request = {lowering->is_module ? GOAL_MODULE : GOAL_SCRIPT, .keeps_everything = true,
                            .keeps_suspending = lowering->pass_count || !lowering->options->lowers_for_of,
                            .stack_limit = lowering->shop.stack_limit, .allows_return = !lowering->is_module};
    if (syntax_parse(store, arena, &request, tree, failure)) return true;
    if (lowering->is_module || lowering->options->kind != LOWER_DETECT || !failure->suggests_module) return false;
    lowering->is_module = true;
    failure->kind = SYNTAX_OK;
    return parse(lowering, store, arena, tree);
}

static void apply(Lowering *lowering, SyntaxStore *store, Node *root, const Code *(*lower)(Pass *p, Node *root)) {
    Pass pass = {&lowering->shop, lowering->options, store, store->source};
    const Code *code = lower(&pass, root);
    if (!code || lowering_failed(&lowering->shop)) return;
    code_print(&lowering->shop, code, store->source, &lowering->passes[lowering->pass_count++]);
}

/* The second pass needs a new tree only if the first has changed the text. */
static void run_passes(Lowering *lowering, bool is_first) {
    LoweringContext *shop = &lowering->shop;
    SyntaxStore *store = syntax_store_new(shop->memory, current_text(lowering));
    Arena arena = {.memory = shop->memory};
    SyntaxTree tree;
    if (!store) lowering_fail(shop, SYNTAX_OUT_OF_MEMORY, 0, NULL);
    if (store && parse(lowering, store, &arena, &tree)) {
        if (is_first) {
            choose_prefix(shop, store);
            lowering->hidden_builtins = hidden_builtins(tree.root->function->scope);
            bool suspends = tree.suspends;
            lowering->has_generators = suspends && !lowering->options->keeps_generators;
            if (suspends || lowering->options->lowers_for_of) apply(lowering, store, tree.root, lower_async);
        }
        if (lowering->has_generators && (!is_first || !lowering->pass_count) && !lowering_failed(shop)) {
            apply(lowering, store, tree.root, lower_generators);
            lowering->has_generators = false;
        }
    }
    if (!is_first && lowering_failed(shop)) {
        shop->failure->start = shop->failure->end = printed_origin(&lowering->passes[0], shop->failure->start);
    }
    arena_free(&arena);
    arena_free(&shop->arena);
    syntax_store_free(store);
}

bool lower_source(const char *source, size_t size, const LowerOptions *options, Text *code, Text *map,
                  SyntaxFailure *failure) {
    size_t mark = size >= 3 && memcmp(source, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    const char *line_end = memchr(source, '\n', size);
    Lowering lowering = {
        .shop = {code->memory,
                 {.memory = code->memory},
                 failure,
                 options->stack_limit,
                 line_end && line_end > source && line_end[-1] == '\r' ? "\r\n" : "\n"},
        .options = options,
        .is_module = options->kind == LOWER_MODULE,
    };
    LoweringContext *shop = &lowering.shop;
    failure->kind = SYNTAX_OK;
    if (size > INT32_MAX / 2) lowering_fail(shop, SYNTAX_REFUSED, 0, "a source of more than 1 GB");
    if (!lowering_failed(shop) && !decode(&lowering, (const uint8_t *)source + mark, size - mark))
        lowering_fail(shop, SYNTAX_OUT_OF_MEMORY, 0, NULL);
    if (!lowering_failed(shop)) run_passes(&lowering, true);
    if (!lowering_failed(shop) && lowering.has_generators) run_passes(&lowering, false);
    if (!lowering_failed(shop)) {
        text_append(code, source, mark);
        encode(code, current_text(&lowering));
        helpers_print(shop, lowering.hidden_builtins, code);
        if (options->source_name)
            source_map_print(map, options->source_name, lowering.source, lowering.passes, lowering.pass_count);
        if (code->failed || map->failed) lowering_fail(shop, SYNTAX_OUT_OF_MEMORY, 0, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(lowering.passes); i++) printed_free(shop->memory, &lowering.passes[i]);
    memory_free(shop->memory, lowering.decoded);
    return !lowering_failed(shop);
}
