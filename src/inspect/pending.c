/* A promise knows what waits for it, but not what it waits for. So the report starts from every promise that is
 * tracked, follows the waiters forward, and turns those edges around. */
#include "inspect/pending.h"

#include "host/timers.h"
#include "modules/net/sockets.h"
#include "runtime/async/aggregate.h"
#include "runtime/interpreter/wasm_hooks.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_LISTED = 1000, MAX_CAUSES = 8, MAX_CYCLES = 20, SEARCH_DEPTH = 3, SEARCH_WIDTH = 32 };

/* libuv may close the handle after the runtime is gone, so this is from `malloc`. */
struct PendingReport {
    uv_signal_t signal;
    Inspector *inspector;
    bool has_signal;
};

/* `waiter` cannot go on until `cause` has. */
typedef struct Edge {
    Value waiter, cause;
} Edge;

typedef enum { UNSEEN, ON_PATH, LEFT } VisitState;

typedef struct Report {
    Inspector *inspector;
    Context *cx;
    Text text;
    VECTOR(Edge) edges; /* sorted by waiter, once complete */
    VECTOR(Value) path;
    uint8_t *states; /* a VisitState for each edge that is its waiter's first */
    uint32_t cycle_count;
} Report;

static void add_edge(Report *report, Value waiter, Value cause) {
    if (waiter && !VECTOR_PUSH(&report->cx->memory, &report->edges, (Edge){waiter, cause})) report->text.failed = true;
}

static bool is_pending(Value value) {
    return value && is_promise(value) && promise_state(as_promise(value)) == PROMISE_PENDING;
}

/* The promise that a resolving function, or a combinator's function for one element, would settle. */
static Value settled_by(Value function) {
    if (!has_kind(function, KIND_FUNCTION) || function_code(function) || !as_function(function)->object.cell.flags)
        return VALUE_HOLE;
    Value held = as_function(function)->captured[0];
    if (held && has_kind(held, KIND_TUPLE) && ((Tuple *)held)->count) held = ((Tuple *)held)->items[0];
    if (held && has_kind(held, KIND_CUSTOM) && waiter_kind(as_promise(held)) == WAITER_AGGREGATE)
        held = ((Aggregate *)held)->capability.promise;
    return is_pending(held) ? held : VALUE_HOLE;
}

static void add_waiters(Report *report, Value cause) {
    if (!is_pending(cause)) return;
    const Promise *promise = as_promise(cause);
    for (Ref link = promise->newest; link;) {
        Promise *waiter = ref_cell(promise, link);
        WaiterKind kind = waiter_kind(waiter);
        link = kind == WAITER_AGGREGATE ? 0 : waiter->next;
        if (kind >= WAITER_ELEMENT) {
            add_edge(report,
                     (kind == WAITER_ELEMENT ? (Aggregate *)waiter->result : (Aggregate *)waiter)->capability.promise,
                     cause);
            continue;
        }
        add_edge(report, cell_value(waiter), cause);
        if (kind == WAITER_THEN) add_edge(report, settled_by(((Reaction *)waiter)->handlers[0]), cause);
    }
}

/* Finds the promises that `holder` could settle with functions that it keeps close at hand, as it would a lock. */
static void add_resolvers(Report *report, Value holder, Value value, int depth) {
    if (!value || !is_cell(value)) return;
    add_edge(report, settled_by(value), holder);
    if (!depth) return;
    if (function_code(value)) {
        Value scope = as_function(value)->captured[0];
        /* What the whole module shares is no one function's. */
        if (has_kind(scope, KIND_SCOPE) && has_kind(((Scope *)scope)->parent, KIND_SCOPE))
            add_resolvers(report, holder, scope, depth - 1);
    } else if (has_kind(value, KIND_SCOPE)) {
        const Scope *scope = (Scope *)value;
        for (uint32_t i = 0; i < MIN(scope->cell.shape, SEARCH_WIDTH); i++)
            add_resolvers(report, holder, scope->slots[i], depth - 1);
    }
}

static void add_edges_from(Report *report, const Tracked *tracked) {
    if (tracked->kind == TRACKED_IO && is_pending(tracked->target)) add_edge(report, tracked->target, tracked->cell);
    if (tracked->kind == TRACKED_TIMER)
        add_resolvers(report, tracked->cell, ((Timeout *)tracked->cell)->callback, SEARCH_DEPTH);
    if (tracked->kind < TRACKED_PROMISE) return;
    add_waiters(report, tracked->cell);
    if (tracked->kind != TRACKED_COROUTINE) return;
    WasmSuspension suspension;
    if (wasm_find_suspension(as_promise(tracked->cell), &suspension)) {
        add_edge(report, cell_value(suspension.promise), tracked->cell);
        return;
    }
    const Coroutine *coroutine = (Coroutine *)tracked->cell;
    if (has_kind(tracked->cell, KIND_ASYNC_GENERATOR) && is_pending(coroutine->promise.result))
        add_edge(report, coroutine->promise.result, tracked->cell);
    for (uint32_t i = 0; i < coroutine->point->saved_count; i++) {
        if (coroutine->point->saved[i] >= REG_PARAMETERS)
            add_resolvers(report, tracked->cell, coroutine->saved[i], SEARCH_DEPTH);
    }
}

static const Tracked *find_unfinished(const Report *report, Value cell) {
    const Tracked *tracked = inspector_find(report->inspector, cell);
    return tracked && !tracked_is_finished(tracked) ? tracked : NULL;
}

static int compare_edges(const void *a, const void *b) {
    const Edge *first = a, *second = b;
    Value left = first->waiter != second->waiter ? first->waiter : first->cause;
    Value right = first->waiter != second->waiter ? second->waiter : second->cause;
    return (left > right) - (left < right);
}

static void build_edges(Report *report) {
    VECTOR_EACH (tracked, &report->inspector->tracked) {
        if (!tracked_is_finished(tracked)) add_edges_from(report, tracked);
    }
    /* The promises in between, such as those that `then` makes, are found as the list grows. */
    for (uint32_t i = 0; i < report->edges.count; i++) {
        Value waiter = report->edges.items[i].waiter;
        Cell *cell = as_cell(waiter);
        if (find_unfinished(report, waiter) || (cell->flags & PROMISE_MARKED)) continue;
        cell->flags |= PROMISE_MARKED;
        add_waiters(report, waiter);
    }
    uint32_t count = 0;
    if (report->edges.count) qsort(report->edges.items, report->edges.count, sizeof(Edge), compare_edges);
    VECTOR_EACH (edge, &report->edges) {
        if (is_promise(edge->waiter)) as_cell(edge->waiter)->flags &= ~PROMISE_MARKED;
        if (!count || compare_edges(edge, &report->edges.items[count - 1])) report->edges.items[count++] = *edge;
    }
    report->edges.count = count;
}

/* The index of the first edge of `waiter`, or of where it would be. */
static uint32_t first_edge(const Report *report, Value waiter) {
    uint32_t low = 0, high = report->edges.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (report->edges.items[middle].waiter < waiter) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

#define EACH_CAUSE(i, report, of) \
    for (uint32_t i = first_edge(report, of); i < (report)->edges.count && (report)->edges.items[i].waiter == (of); i++)

static bool is_users_coroutine(const Tracked *tracked) {
    TRY(tracked && tracked->kind == TRACKED_COROUTINE);
    const Code *code = find_suspension(as_promise(tracked->cell)).code;
    return code && !code->source->is_internal;
}

static void append_coroutine(Report *report, Value cell) {
    Activation at = find_suspension(as_promise(cell));
    Describer *describer = &report->inspector->describer;
    Chars name = code_display_name(at.code);
    text_append_chars(&report->text,
                      name.length ? name
                                  : chars_from_ascii(at.code->info->is_top_level ? "(top level)" : "(anonymous)"));
    append_site(describer, &report->text, " at ", site_of_activation(describer, at));
}

static void append_tracked(Report *report, const Tracked *tracked) {
    Text *text = &report->text;
    const QueuedTask *task = &tracked->task;
    switch (tracked->kind) {
    case TRACKED_COROUTINE: append_coroutine(report, tracked->cell); return;
    case TRACKED_PROMISE: text_append_string(text, "a promise"); break;
    case TRACKED_TIMER:
        text_printf(text, "%s %s (%s)", task->queue == ON_TIMERS ? "a" : "an", queue_name(task->queue), task->label);
        break;
    case TRACKED_IO: text_printf(text, "I/O (%s)", task->label); break;
    case TRACKED_SOCKET: text_printf(text, "a socket (%s)", task->label); break;
    }
    append_site(&report->inspector->describer, text, " made at ", task->queued_at);
}

/* Tells of the nearest things behind `waiter` that the program would know. `budget` bounds the search. */
static void tell_causes(Report *report, Value waiter, const char *relation, int *lines, int *budget) {
    EACH_CAUSE(i, report, waiter) {
        Value cause = report->edges.items[i].cause;
        const Tracked *tracked = find_unfinished(report, cause);
        if (*lines <= 0 || --*budget < 0 || STACK_EXHAUSTED(report->cx->stack_limit)) return;
        if (!tracked || (tracked->kind == TRACKED_COROUTINE && !is_users_coroutine(tracked))) {
            tell_causes(report, cause, relation, lines, budget);
            continue;
        }
        --*lines;
        text_append_string(&report->text, relation);
        append_tracked(report, tracked);
        text_append_string(&report->text, "\n");
        if (tracked->kind == TRACKED_PROMISE)
            tell_causes(report, cause, "      which can be settled by ", lines, budget);
    }
}

static void tell_suspended(Report *report) {
    uint32_t count = 0, told = 0;
    VECTOR_EACH (tracked, &report->inspector->tracked) count += is_users_coroutine(tracked);
    if (!count) text_append_string(&report->text, "No async function is suspended.\n");
    if (count)
        text_printf(&report->text, "%u async function%s still suspended:\n", count, count == 1 ? " is" : "s are");
    VECTOR_EACH (tracked, &report->inspector->tracked) {
        if (!is_users_coroutine(tracked) || told++ >= MAX_LISTED) continue;
        int lines = MAX_CAUSES;
        text_append_string(&report->text, "  ");
        append_coroutine(report, tracked->cell);
        text_append_string(&report->text, "\n");
        tell_causes(report, tracked->cell, "    waits for ", &lines, &(int){1000});
        if (lines == MAX_CAUSES) text_append_string(&report->text, "    waits for a promise of unknown origin\n");
    }
    if (count > MAX_LISTED) text_printf(&report->text, "  and %u more\n", count - MAX_LISTED);
}

static void tell_cycle(Report *report, Value start) {
    uint32_t first = report->path.count - 1, members = 0;
    while (report->path.items[first] != start) first--;
    for (uint32_t i = first; i < report->path.count; i++)
        members += is_users_coroutine(find_unfinished(report, report->path.items[i]));
    if (!members || report->cycle_count++ >= MAX_CYCLES) return;
    text_append_string(&report->text, members == 1
                                          ? "A cycle: this waits for itself:\n"
                                          : "A cycle: each of these waits for the next, and the last for the first:\n");
    for (uint32_t i = first; i < report->path.count; i++) {
        if (!is_users_coroutine(find_unfinished(report, report->path.items[i]))) continue;
        text_append_string(&report->text, "  ");
        append_coroutine(report, report->path.items[i]);
        text_append_string(&report->text, "\n");
    }
}

static void find_cycles(Report *report, Value waiter) {
    uint32_t first = first_edge(report, waiter);
    if (first == report->edges.count || report->edges.items[first].waiter != waiter) return;
    if (report->states[first] == ON_PATH) tell_cycle(report, waiter);
    if (report->states[first] != UNSEEN || STACK_EXHAUSTED(report->cx->stack_limit) ||
        !VECTOR_PUSH(&report->cx->memory, &report->path, waiter))
        return;
    report->states[first] = ON_PATH;
    EACH_CAUSE(i, report, waiter) find_cycles(report, report->edges.items[i].cause);
    report->states[first] = LEFT;
    report->path.count--;
}

static bool holds_loop_open(const Tracked *tracked) {
    if (tracked->kind > TRACKED_SOCKET || tracked_is_finished(tracked)) return false;
    if (tracked->kind == TRACKED_IO) return true;
    if (tracked->kind == TRACKED_SOCKET) {
        const uv_handle_t *handle = &((Handle *)tracked->cell)->socket->handle;
        return uv_is_active(handle) && uv_has_ref(handle);
    }
    const LoopNode *node = &((Timeout *)tracked->cell)->timer.node;
    return loop_node_is_queued(node) && !node->unreferenced;
}

static void tell_other_handle(uv_handle_t *handle, void *text) {
    if (!uv_is_active(handle) || !uv_has_ref(handle)) return;
    if (handle->type == UV_PROCESS) text_printf(text, "  the child process %d\n", ((uv_process_t *)handle)->pid);
    if (handle->type == UV_FS_EVENT || handle->type == UV_FS_POLL) text_append_string(text, "  a file watcher\n");
}

static void tell_open(Report *report) {
    Text *text = &report->text;
    Text others = {.memory = text->memory};
    uv_loop_t *uv = report->inspector->host->loop->uv;
    if (uv) uv_walk(uv, tell_other_handle, &others);
    uint32_t count = 0, told = 0;
    VECTOR_EACH (tracked, &report->inspector->tracked) count += holds_loop_open(tracked);
    text_append_string(text, count || others.length ? "The loop is held open by:\n" : "Nothing holds the loop open.\n");
    VECTOR_EACH (tracked, &report->inspector->tracked) {
        if (!holds_loop_open(tracked) || told++ >= MAX_LISTED) continue;
        text_append_string(text, "  ");
        append_tracked(report, tracked);
        text_append_string(text, "\n");
    }
    if (count > MAX_LISTED) text_printf(text, "  and %u more\n", count - MAX_LISTED);
    text_append_string(text, text_string(&others));
    text_free(&others);
}

void pending_report_print(Inspector *inspector) {
    Context *cx = inspector->cx;
    Report report = {inspector, cx, {.memory = &cx->memory}};
    /* The edges hold cells where the collector cannot see them. */
    cx->heap.pause_depth++;
    build_edges(&report);
    tell_suspended(&report);
    report.states = memory_alloc_zeroed(&cx->memory, report.edges.count + 1);
    VECTOR_EACH (tracked, &inspector->tracked) {
        if (report.states && is_users_coroutine(tracked)) find_cycles(&report, tracked->cell);
    }
    tell_open(&report);
    cx->heap.pause_depth--;
    context_printf(cx, "%s", report.text.failed ? "There is no memory for the report.\n" : text_string(&report.text));
    memory_free(&cx->memory, report.states);
    VECTOR_FREE(&cx->memory, &report.edges);
    VECTOR_FREE(&cx->memory, &report.path);
    text_free(&report.text);
}

static void on_signal(uv_signal_t *handle, int signal_number) {
    pending_report_print(((PendingReport *)handle)->inspector);
}

int pending_report_start(Inspector *inspector, int signal_number) {
    PendingReport *report = inspector->report = calloc(1, sizeof *report);
    if (!report) return -ENOMEM;
    report->inspector = inspector;
    if (!signal_number) return 0;
    Loop *loop = inspector->host->loop;
    int error = loop_open(loop);
    if (!error) error = uv_signal_init(loop->uv, &report->signal);
    if (error) return error;
    report->has_signal = true;
    uv_unref((uv_handle_t *)&report->signal);
    return uv_signal_start(&report->signal, on_signal, signal_number);
}

static void on_closed(uv_handle_t *handle) {
    free(handle);
}

void pending_report_free(PendingReport *report) {
    if (report && report->has_signal) {
        uv_close((uv_handle_t *)&report->signal, on_closed);
    } else {
        free(report);
    }
}
