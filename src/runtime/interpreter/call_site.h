/* runtime/interpreter/call_site.h: the names and the text of one stack frame, as in V8's stack trace API.
 * No getter or proxy trap runs. Each name is a string, or null if there is none. */
#pragma once

#include "runtime/interpreter/error.h"

/* What Error.prepareStackTrace receives for each frame. */
typedef struct CallSiteObject {
    Object object;
    TraceEntry entry;
} CallSiteObject;

extern const ObjectClass call_site_class;

static inline void trace_entry_mark(Heap *heap, const TraceEntry *entry) {
    heap_mark_cell(heap, entry->code);
    heap_mark(heap, entry->callee);
    heap_mark(heap, entry->receiver);
}

/* Whether the function was called, without `new`, on a receiver other than the global object. */
bool call_site_is_method(Context *cx, const TraceEntry *entry);
Value call_site_get_function_name(Context *cx, const TraceEntry *entry);
/* The name of the receiver's class. */
Value call_site_get_type_name(Context *cx, const TraceEntry *entry);
/* The key under which the receiver has the function. */
Value call_site_get_method_name(Context *cx, const TraceEntry *entry);
/* The file name or, for evaluated code, its `//# sourceURL=`, which may be undefined. */
Value call_site_get_source_url(Context *cx, const Source *source);
/* Appends "eval at name (file:line:column)" for evaluated code. */
void call_site_append_eval_origin(StringBuilder *builder, const Source *source);
/* Appends "Type.name [as key] (file:line:column)". */
void call_site_describe(StringBuilder *builder, const TraceEntry *entry);
/* Appends "async Promise.all (index 0)", the line above an entry that has a `combinator`. */
void call_site_describe_combinator(StringBuilder *builder, const TraceEntry *entry);
