/* Compiling and lowering survive the failure of each allocation in turn, and any cut through the source. */
#include "check.h"
#include "frontend/bytecode/compiler.h"
#include "lower/js/lower.h"

#include <stdlib.h>

static const char PIECE[] =
    "async function* stream(a, { b = `x${a}\\n`, ...c }, ...[d]) {"
    "  outer: for await (const item of a) try { if (item?.[b]) continue outer; yield* () => item; } finally { await d; }"
    "  await using e = c; switch (await b) { case 1: case 2: case 3: case 4: let [f = yield] = /a(b)/g; }"
    "}"
    "class Shape extends Object { #x = 1n; static { super.y; } get ['k']() { return #x in this; } *[0]() { yield; } }"
    "with (Shape) { function hoisted(\\u0061) { return eval('a') + arguments[0] + 1_0.5e3; } }";

static bool compile_children(Memory *memory, const BytecodeFunction *unit, SyntaxFailure *failure) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < unit->child_count; i++) {
        BytecodeFunction *child = bytecode_compile_child(&unit->children[i], 0, failure);
        ok = child && compile_children(memory, child, failure);
        bytecode_free(memory, child);
    }
    return ok;
}

static bool compile(Memory *memory, const char *source, size_t size, SyntaxFailure *failure) {
    BytecodeFunction *unit = bytecode_compile(memory, (Chars){.data = source, .length = (uint32_t)size},
                                              &(ParseRequest){.names_saved = true}, failure);
    bool ok = unit && compile_children(memory, unit, failure);
    bytecode_free(memory, unit);
    return ok;
}

static bool lower(Memory *memory, const char *source, size_t size, SyntaxFailure *failure) {
    Text code = {.memory = memory}, map = {.memory = memory};
    bool ok = lower_source(source, size, &(LowerOptions){.source_name = "piece.js"}, &code, &map, failure);
    text_free(&code);
    text_free(&map);
    return ok;
}

typedef bool Tool(Memory *memory, const char *source, size_t size, SyntaxFailure *failure);

/* Arenas take memory in chunks, so padding moves the place at which each of them runs out. */
static void fail_each_allocation(Tool *tool, size_t padding) {
    char *source = malloc(padding * 2 + sizeof PIECE);
    for (size_t i = 0; i < padding; i++) memcpy(source + i * 2, "0;", 2);
    memcpy(source + padding * 2, PIECE, sizeof PIECE);
    for (size_t n = 1;; n++) {
        Memory memory = {.fail_countdown = n};
        SyntaxFailure failure;
        bool ok = tool(&memory, source, strlen(source), &failure);
        CHECK(memory.used == 0);
        CHECK(ok || (failure.kind == SYNTAX_OUT_OF_MEMORY && memory.fail_countdown == 0));
        if (memory.fail_countdown) break;
    }
    free(source);
}

static void cut_everywhere(Tool *tool) {
    for (size_t size = 0; size < sizeof PIECE; size++) {
        Memory memory = {0};
        SyntaxFailure failure;
        char *source = memcpy(malloc(size + 1), PIECE, size);
        CHECK(tool(&memory, source, size, &failure) || (failure.kind == SYNTAX_INVALID && failure.start <= size));
        CHECK(memory.used == 0);
        free(source);
    }
}

int main(void) {
    for (size_t padding = 0; padding < 64; padding++) {
        fail_each_allocation(compile, padding);
        fail_each_allocation(lower, padding);
    }
    cut_everywhere(compile);
    cut_everywhere(lower);
    return 0;
}
