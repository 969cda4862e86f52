/* host/rejections.c: promises that were rejected with no handler, until a checkpoint reports them. */
#include "host/host.h"
#include "host/scripts.h"

static PRIVATE_SYMBOL(was_reported);

static bool is_handled(Value promise) {
    return as_cell(promise)->flags & PROMISE_HANDLED;
}

/* Most rejections get a handler soon. Dropping those keeps a long drain from holding them all. */
static void drop_handled(Context *cx, Array *list) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->length; i += 2) {
        if (is_handled(list->items[i])) continue;
        list->items[kept++] = list->items[i];
        list->items[kept++] = list->items[i + 1];
    }
    heap_barrier_all(&cx->heap, list);
    (void)(array_resize(cx, list, kept) && array_reserve(cx, list, 2 * (size_t)kept));
}

void rejections_track(Context *cx, Promise *promise, bool handled) {
    Host *host = host_of(cx);
    if (host->ignores_rejections) return;
    if (!handled) {
        Array *list = host->rejections ? host->rejections : (host->rejections = array_new(cx, 16));
        if (list->length + 2 > list->capacity) drop_handled(cx, list);
        (void)(array_reserve(cx, list, (size_t)list->length + 2) && array_push(cx, list, cell_value(promise)) &&
               array_push(cx, list, async_context_get(cx)));
    } else if (host->has_reported_rejection && object_get_private(cx, &promise->object, cell_value(&was_reported))) {
        if (!host->late_handled) host->late_handled = array_new(cx, 4);
        (void)array_push(cx, host->late_handled, cell_value(promise));
    }
}

static void report(Host *host, Value promise) {
    Context *cx = host->cx;
    Value reason = as_promise(promise)->result;
    host->has_reported_rejection = true;
    if (host->kind == HOST_BARE) {
        host_report(cx, reason, promise);
        return;
    }
    /* The script answers with a list of the error to raise, if no listener took the rejection. */
    Value raised = object_set_private(cx, as_object(promise), cell_value(&was_reported), VALUE_TRUE)
                       ? script_call(cx, script_for_events(host), ATOM(unhandledRejection), VALUES(reason, promise))
                       : EXCEPTION;
    if (!raised) {
        host_report_pending(cx);
    } else if (has_kind(raised, KIND_ARRAY)) {
        host_report(cx, as_array(raised)->items[0], promise);
    }
}

bool rejections_report(Host *host) {
    OBSERVE(host->cx, EVENT_REJECTIONS, 0, 0);
    Context *cx = host->cx;
    Array *late = host->late_handled;
    bool reported = late != NULL;
    host->late_handled = NULL;
    for (uint32_t i = 0; late && i < late->length && !host->loop->stopped; i++) {
        Value promise = late->items[i];
        if (!script_call(cx, script_for_events(host), ATOM(rejectionHandled),
                         VALUES(as_promise(promise)->result, promise))) {
            host_report_pending(cx);
        }
    }
    Array *list = host->rejections;
    host->rejections = NULL;
    for (uint32_t i = 0; list && i < list->length && !host->loop->stopped; i += 2) {
        if (is_handled(list->items[i])) continue;
        reported = true;
        async_context_set(cx, list->items[i + 1]);
        report(host, list->items[i]);
        cx->async_context = 0;
    }
    return reported;
}
