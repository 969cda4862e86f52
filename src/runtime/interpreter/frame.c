#include "runtime/interpreter/frame.h"

#include "runtime/interpreter/error.h"
#include "runtime/interpreter/tier.h"
#include "runtime/interpreter/wasm_hooks.h"

enum { LONGEST_SUBJECT = 120 };

static bool step(FrameWalk *walk) {
    if (walk->at.outer) {
        walk->at = *walk->at.outer;
        return true;
    }
    for (; walk->frame && is_wasm_frame(walk->frame); walk->frame = walk->frame->caller) {
        if (wasm_step_frame(walk)) return true;
    }
    const Frame *frame = walk->frame;
    if (!frame) return false;
    walk->frame = frame->caller;
    walk->registers = is_interpreted(frame) ? frame->registers : nullptr;
    if (!is_interpreted(frame)) {
        walk->at = *jit_activation((const CompiledFrame *)frame);
        return true;
    }
    bool is_construct = (frame->code->function_template.cell.flags & FUNCTION_CONSTRUCTOR) &&
                        !is_undefined(frame->registers[REG_NEW_TARGET]);
    walk->at = (Activation){frame->code, (uint32_t)(frame->pc - frame->code->words), is_construct};
    return true;
}

bool frame_walk_next(FrameWalk *walk) {
    while (step(walk)) {
        if (!walk->at.code->is_hidden) return true;
    }
    return false;
}

Code *current_code(Context *cx) {
    FrameWalk walk = {.frame = cx->frame};
    return frame_walk_next(&walk) ? walk.at.code : NULL;
}

/* The source of the subject on one line, with the arguments of each call in it shown as `(...)`. */
static String *quote_subject(Context *cx, Chars source) {
    StringBuilder builder = {.cx = cx};
    uint32_t depth = 0;
    for (uint32_t i = 0; i < source.length && builder.length <= LONGEST_SUBJECT; i++) {
        uint16_t unit = chars_at(source, i);
        if (unit == '(' && depth++ == 0) builder_append_ascii(&builder, i ? "(...)" : "(intermediate value)");
        if (depth == 0 && unit > ' ') builder_append_unit(&builder, unit);
        if (unit == ')' && depth) depth--;
    }
    return builder.length > LONGEST_SUBJECT ? string_from_c(cx, "(intermediate value)") : builder_finish(&builder);
}

Value throw_subject_error(Context *cx, Value value, const char *complaint) {
    FrameWalk walk = {.frame = cx->frame};
    Position position = frame_walk_next(&walk) ? code_position(walk.at.code, walk.at.offset) : (Position){};
    if (position.subject_start < position.subject_end) {
        Chars text = string_chars(cx, walk.at.code->source->text);
        value = cell_value(quote_subject(cx, chars_slice(text, position.subject_start, position.subject_end)));
    }
    return throw_type_error(cx, "%V %s", value, complaint);
}

void log_here(Context *cx, const char *tag, const char *message) {
    FrameWalk walk = {.frame = cx->frame};
    if (!frame_walk_next(&walk) || walk.at.code->source->is_internal) return;
    Code *code = walk.at.code;
    Location at = source_locate(cx, code->source, code_position(code, walk.at.offset).source);
    Text place = {.memory = &cx->memory};
    text_append_chars(&place,
                      code_display_name(code).length ? code_display_name(code) : chars_from_ascii("<anonymous>"));
    text_append_string(&place, " (");
    text_append_chars(&place, string_chars(cx, as_string(code->source->name)));
    context_printf(cx, "[%s] %s:%u:%u): %s\n", tag, text_string(&place), at.line, at.column, message);
    text_free(&place);
}
