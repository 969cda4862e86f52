#include "bide/tools.h"

#include "api/api.h"
#include "lower/js/lower.h"
#include "runtime/interpreter/error.h"
#include "runtime/interpreter/operations.h"

static bool throw_failure(Context *cx, const char *text, size_t size, const char *name, const SyntaxFailure *failure) {
    if (failure->kind == SYNTAX_OUT_OF_MEMORY) return throw_out_of_memory(cx);
    if (failure->kind == SYNTAX_TOO_DEEP) return throw_range_error(cx, "%s is nested too deeply to be lowered", name);
    Source *source = TRY(source_new(cx, TRY(string_from_file(cx, text, size)), TRY(text_value(cx, name))));
    String *message = TRY(string_from_c(cx, failure->message));
    uint32_t offset = MIN(failure->start, source->text->length);
    if (failure->kind == SYNTAX_INVALID) return throw_syntax_error_at(cx, source, offset, message);
    Object *error = error_new(cx, INTRINSIC_Error, cell_value(message));
    error_set_origin(cx, error, source, offset);
    return throw_value(cx, cell_value(error));
}

bool bide_lower(bide_runtime *runtime, const char *source, size_t size, const bide_lower_options *options,
                bide_lowered *out) {
    ENTER(runtime);
    bide_lower_options given = options ? *options : (bide_lower_options){0};
    const char *name = given.name ? given.name : "<source>";
    LowerOptions lowering = {
        .keeps_generators = given.target == BIDE_TO_GENERATORS,
        .lowers_for_of = given.for_of,
        .kind = given.kind == BIDE_DETECT   ? LOWER_DETECT
                : given.kind == BIDE_MODULE ? LOWER_MODULE
                                            : LOWER_SCRIPT,
        .source_name = !given.source_map ? NULL
                       : given.map_name  ? given.map_name
                                         : name,
        .stack_limit = cx->stack_limit,
    };
    size = api_size(source, size);
    Text code = {.memory = &cx->memory}, map = {.memory = &cx->memory};
    SyntaxFailure failure;
    if (lower_source(source, size, &lowering, &code, &map, &failure)) {
        text_append(&code, "", 1);
        *out = (bide_lowered){code.bytes, code.length - 1, map.bytes, map.length};
        if (!code.failed) return true;
        failure.kind = SYNTAX_OUT_OF_MEMORY;
    }
    text_free(&code);
    text_free(&map);
    return throw_failure(cx, source, size, name, &failure);
}

void bide_lowered_free(bide_runtime *runtime, bide_lowered *lowered) {
    memory_free(&runtime->host.cx->memory, lowered->code);
    memory_free(&runtime->host.cx->memory, lowered->map);
    *lowered = (bide_lowered){0};
}
