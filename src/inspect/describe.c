#include "inspect/describe.h"

#include "runtime/async/aggregate.h"
#include "runtime/interpreter/wasm_hooks.h"

#include <limits.h>
#include <unistd.h>

enum { LONGEST_SNIPPET = 48, MAX_ITEMS_SHOWN = 4 };

void describer_init(Describer *describer, Context *cx) {
    char folder[PATH_MAX + 1] = "";
    *describer = (Describer){.cx = cx};
    if (!getcwd(folder, sizeof folder - 1)) return;
    folder[strlen(folder)] = '/';
    describer->folder = memory_copy_text(&cx->memory, folder);
}

void describer_trace(Heap *heap, Describer *describer) {
    VECTOR_EACH (source, &describer->sources) heap_mark_cell(heap, *source);
}

void describer_free(Describer *describer) {
    VECTOR_FREE(&describer->cx->memory, &describer->sources);
    memory_free(&describer->cx->memory, describer->folder);
}

Site site_at(Describer *describer, Source *source, uint32_t position) {
    if (source->is_internal) return (Site){0};
    uint32_t index = describer->latest;
    if (index >= describer->sources.count || describer->sources.items[index] != source) {
        for (index = 0; index < describer->sources.count && describer->sources.items[index] != source;) index++;
    }
    if (index == describer->sources.count && !VECTOR_PUSH(&describer->cx->memory, &describer->sources, source))
        return (Site){0};
    describer->latest = index;
    if (source->is_wasm) return (Site){index + 1, 1, position + 1};
    Location at = source_locate(describer->cx, source, position);
    return (Site){index + 1, at.line, at.column};
}

Site site_of_activation(Describer *describer, Activation at) {
    return site_at(describer, at.code->source, code_position(at.code, at.offset).source);
}

Activation find_suspension(const Promise *waiter) {
    WasmSuspension suspension;
    if (wasm_find_suspension(waiter, &suspension)) return suspension.at;
    const ResumePoint *point = is_awaiting(waiter) ? ((const Coroutine *)waiter)->point : nullptr;
    return point ? (Activation){point->code, point->offset} : (Activation){};
}

static const char *skip_prefix(const char *text, const char *prefix) {
    return prefix && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

void append_source_name(const Describer *describer, Text *out, uint32_t index) {
    const Source *source = describer->sources.items[index - 1];
    Text name = {.memory = out->memory};
    text_append_chars(&name, string_chars(describer->cx, as_string(source->name)));
    text_append_string(out, skip_prefix(skip_prefix(text_string(&name), "file://"), describer->folder));
    if (source->is_eval) text_append_string(out, " (eval)");
    text_free(&name);
}

void append_site(const Describer *describer, Text *out, const char *before, Site site) {
    if (!site.source) return;
    text_append_string(out, before);
    append_source_name(describer, out, site.source);
    if (describer->sources.items[site.source - 1]->is_wasm) {
        text_printf(out, ":0x%x", site.column - 1);
    } else {
        text_printf(out, ":%u:%u", site.line, site.column);
    }
}

/* With each run of white space and control characters as one space. */
static void append_snippet(Text *out, Chars text) {
    uint32_t at = 0, shown = 0;
    for (bool was_space = false; at < text.length && shown < LONGEST_SNIPPET;) {
        uint8_t bytes[4];
        uint32_t code_point = chars_next_code_point(text, &at);
        bool is_space = code_point <= ' ' || code_point == 0x7F;
        if (is_space && was_space) continue;
        text_append(out, bytes, utf8_encode(is_space ? ' ' : code_point, bytes));
        was_space = is_space;
        shown++;
    }
    if (at < text.length) text_append_string(out, "…");
}

void append_code_name(Describer *describer, Text *out, const Code *code) {
    const FunctionInfo *info = code->info;
    Chars name = code_display_name(code), text = string_chars(describer->cx, code->source->text);
    bool is_whole_source = info->is_top_level || (info->start == 0 && !code->parent);
    if (!name.length && is_whole_source) name = chars_from_ascii("(top level)");
    if (!name.length)
        name = code->source->is_internal ? chars_from_ascii("a callback") : chars_slice(text, info->start, info->end);
    append_snippet(out, name);
    if (code->source->is_internal) text_append_string(out, " (built in)");
}

static void append_value(Context *cx, Text *out, Value value, int depth);

static void append_items(Context *cx, Text *out, const Array *array, int depth) {
    text_append_string(out, "[");
    uint32_t shown = depth ? MIN(array->length, MAX_ITEMS_SHOWN) : 0;
    for (uint32_t i = 0; i < shown; i++) {
        if (i) text_append_string(out, ", ");
        append_value(cx, out, hole_to_undefined(array->items[i]), depth - 1);
    }
    text_append_string(out, shown == array->length ? "]" : shown ? ", …]" : "…]");
}

static void append_properties(Context *cx, Text *out, Object *object, int depth) {
    Array *keys = object_enumerable_keys(cx, object);
    uint32_t count = keys ? keys->length : 0, shown = depth ? MIN(count, MAX_ITEMS_SHOWN) : 0;
    text_append_string(out, "{");
    for (uint32_t i = 0; i < shown; i++) {
        Key key = to_key(cx, keys->items[i]);
        Value value = is_int(key) && has_dense_items(&object->cell) ? dense_item(object, as_int(key))
                                                                    : object_peek(cx, object, key);
        if (i) text_append_string(out, ", ");
        append_snippet(out, string_chars(cx, as_string(keys->items[i])));
        text_append_string(out, value ? ": " : ": (getter)");
        if (value) append_value(cx, out, value, depth - 1);
    }
    text_append_string(out, shown == count ? "}" : shown ? ", …}" : "…}");
}

static void append_value(Context *cx, Text *out, Value value, int depth) {
    static const char *const states[] = {"pending", "fulfilled", "rejected"};
    if (is_string(value)) {
        text_append_string(out, "'");
        append_snippet(out, string_chars(cx, as_string(value)));
        text_append_string(out, "'");
    } else if (is_promise(value)) {
        text_printf(out, "Promise (%s)", states[promise_state(as_promise(value))]);
    } else if (has_kind(value, KIND_FUNCTION)) {
        Chars name = string_chars(cx, as_string(as_function(value)->function_template->name));
        text_append_string(out, name.length ? "function " : "function");
        append_snippet(out, name);
    } else if (has_kind(value, KIND_ARRAY)) {
        append_items(cx, out, as_array(value), depth);
    } else if (has_kind(value, KIND_OBJECT) || has_kind(value, KIND_INDEXED)) {
        append_properties(cx, out, as_object(value), depth);
    } else {
        String *text = string_format(cx, "%V", value);
        if (text) append_snippet(out, string_chars(cx, text));
    }
}

void append_preview(Context *cx, Text *out, Value value) {
    append_value(cx, out, value, 1);
}

static void fill_label(char label[LABEL_SIZE], Text *text) {
    const char *bytes = text_string(text);
    size_t size = MIN(strlen(bytes), LABEL_SIZE - 1);
    while (size && (bytes[size] & 0xC0) == 0x80) size--;
    memcpy(label, bytes, size);
    label[size] = 0;
    text_free(text);
}

Site describe_function(Describer *describer, char label[LABEL_SIZE], const char *prefix, Value function) {
    Context *cx = describer->cx;
    Text text = {.memory = &cx->memory};
    const Code *code = function_code(function);
    text_append_string(&text, prefix);
    if (code) {
        append_code_name(describer, &text, code);
    } else if (is_native(function, promise_resolve_function) || is_native(function, promise_reject_function)) {
        text_append_string(&text,
                           is_native(function, promise_resolve_function) ? "resolve a promise" : "reject a promise");
    } else {
        Chars name = has_kind(function, KIND_FUNCTION)
                         ? string_chars(cx, as_string(as_function(function)->function_template->name))
                         : chars_from_ascii("");
        append_snippet(&text, name.length ? name : chars_from_ascii("a step of a built-in operation"));
    }
    fill_label(label, &text);
    return code ? site_at(describer, code->source, code->info->start) : (Site){0};
}

static const char *describe_plumbing(const Job *job) {
    if (job->kind == JOB_FOLLOW || job->kind == JOB_THENABLE) return "call `then` on what a promise was resolved with";
    WaiterKind kind = waiter_kind(job->target);
    if (kind == WAITER_THEN || kind == WAITER_FOLLOW) return "pass an outcome on to the next promise";
    return kind == WAITER_NATIVE ? "a step of a built-in operation" : "settle a promise combinator";
}

Site describe_job(Describer *describer, char label[LABEL_SIZE], const Job *job) {
    if (job->kind == JOB_CALL) return describe_function(describer, label, "", cell_value(job->target));
    bool has_waiter = job->kind <= JOB_REJECTED, is_rejected = job->kind == JOB_REJECTED;
    if (has_waiter && waiter_kind(job->target) == WAITER_THEN) {
        Value handler = ((Reaction *)job->target)->handlers[is_rejected];
        if (is_callable(handler))
            return describe_function(describer, label, is_rejected ? "catch: " : "then: ", handler);
    }
    Activation at = has_waiter ? find_suspension(job->target) : (Activation){};
    Text text = {.memory = &describer->cx->memory};
    text_append_string(&text, !at.code ? describe_plumbing(job) : is_rejected ? "throw into " : "resume ");
    if (at.code) append_code_name(describer, &text, at.code);
    fill_label(label, &text);
    return at.code ? site_of_activation(describer, at) : (Site){0};
}

Site describe_caller(Describer *describer, char label[LABEL_SIZE]) {
    Context *cx = describer->cx;
    FrameWalk walk = {.frame = cx->frame};
    bool is_found;
    while ((is_found = frame_walk_next(&walk)) && walk.at.code->source->is_internal) continue;
    Position position = is_found ? code_position(walk.at.code, walk.at.offset) : (Position){};
    if (label) {
        Text text = {.memory = &cx->memory};
        bool has_subject = is_found && !walk.at.code->source->is_wasm && position.subject_end > position.subject_start;
        append_snippet(&text, has_subject ? chars_slice(string_chars(cx, walk.at.code->source->text),
                                                        position.subject_start, position.subject_end)
                                          : chars_from_ascii("an operation of the host"));
        fill_label(label, &text);
    }
    return is_found ? site_at(describer, walk.at.code->source, position.source) : (Site){0};
}
