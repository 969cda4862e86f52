#include "modules/messaging/ports.h"
#include "host/bindings.h"
#include "host/errors.h"
#include "host/plain_data.h"
#include "runtime/object/array_buffer.h"
#include "wasm/runtime/objects.h"

#include <malloc.h>
#include <stdlib.h>

typedef enum {
    ITEM_IMMEDIATE,
    ITEM_LATIN1,
    ITEM_UTF16,
    ITEM_BYTES,
    ITEM_END,
    /* These stay in the message when it is unpacked. All but the first have `shared`. */
    ITEM_WASM_MODULE,
    ITEM_SHARED,
    ITEM_WASM_MEMORY,
    ITEM_WASM_GROWABLE_BUFFER,
} ItemKind;

typedef struct Item {
    ItemKind kind;
    size_t size;
    union {
        Value immediate;
        size_t offset; /* of text, after the items */
        void *bytes;
        SharedBlock *shared;
        WasmModule *module;
        End *end;
    };
} Item;

typedef struct Message {
    struct Message *next;
    MemoryReservation reservation; /* from the sender */
    size_t count;                  /* of a list's items; with none, the words of plain_write follow instead */
    Item items[];
} Message;

typedef struct Channel Channel;

struct End {
    Channel *channel;
    End *peer;
    Message *first, **last; /* waiting to be read here */
    bide_waker *waker;
    bool is_closed;
};

struct Channel {
    pthread_mutex_t lock; /* guards both ends */
    End ends[2];
};

bool channel_new(End *ends[2]) {
    Channel *channel = TRY(calloc(1, sizeof *channel));
    pthread_mutex_init(&channel->lock, NULL);
    for (int i = 0; i < 2; i++) {
        ends[i] = &channel->ends[i];
        *ends[i] = (End){channel, &channel->ends[!i], .last = &ends[i]->first};
    }
    return true;
}

/* Frees a list of messages, with whatever has not been taken out of them. */
static void free_messages(Message *message) {
    for (Message *next; message; message = next) {
        for (Item *item = message->items; item < message->items + message->count; item++) {
            if (item->kind == ITEM_BYTES) free(item->bytes);
            if (item->kind == ITEM_WASM_MODULE) wasm_module_release(item->module);
            if (item->kind >= ITEM_SHARED) shared_block_release(item->shared);
            if (item->kind == ITEM_END) end_close(item->end);
        }
        next = message->next;
        reservation_close(&message->reservation);
        free(message);
    }
}

static void end_set_waker(End *end, bide_waker *waker) {
    pthread_mutex_lock(&end->channel->lock);
    bide_waker *old = end->waker;
    end->waker = waker ? bide_waker_clone(waker) : NULL;
    pthread_mutex_unlock(&end->channel->lock);
    bide_waker_free(old);
}

void end_close(End *end) {
    if (!end) return;
    Channel *channel = end->channel;
    end_set_waker(end, NULL);
    pthread_mutex_lock(&channel->lock);
    Message *unread = end->first;
    bool is_last = end->peer->is_closed;
    end->is_closed = true;
    if (end->peer->waker) bide_waker_wake(end->peer->waker);
    pthread_mutex_unlock(&channel->lock);
    free_messages(unread);
    if (!is_last) return;
    pthread_mutex_destroy(&channel->lock);
    free(channel);
}

static void end_post(End *end, Message *message) {
    End *peer = end->peer;
    pthread_mutex_lock(&end->channel->lock);
    bool is_wanted = !peer->is_closed;
    if (is_wanted) {
        *peer->last = message;
        peer->last = &message->next;
    }
    if (peer->waker) bide_waker_wake(peer->waker);
    pthread_mutex_unlock(&end->channel->lock);
    if (!is_wanted) free_messages(message);
}

void end_post_number(End *end, int32_t number) {
    Message *message = calloc(1, sizeof *message + sizeof(Item));
    if (!message) return;
    message->items[message->count++].immediate = int_value(number);
    end_post(end, message);
}

typedef struct Port {
    Object object;
    Value listener, context;
    End *end;       /* NULL once closed or sent away */
    Task *task;     /* while it has a listener */
    bool is_paused; /* the listener hears only of the end, and messages wait */
} Port;

static void finalize_port(Context *cx, Object *object) {
    end_close(((Port *)object)->end);
}

static const ObjectClass port_class = {
    .name = "Port", .value_count = 2, .size = sizeof(Port), .weight = sizeof(Channel) / 2, .finalize = finalize_port};

Value port_new(Context *cx, End *end) {
    Port *port = object_create(cx, &port_class, NULL);
    port->end = end;
    return cell_value(port);
}

static Port *open_port(Value value) {
    Port *port = as_instance(value, &port_class);
    return port && port->end ? port : NULL;
}

End *port_release(Value value) {
    Port *port = TRY(open_port(value));
    End *end = port->end;
    port->end = NULL;
    end_set_waker(end, NULL);
    if (port->task) task_cancel(port->task);
    return end;
}

/* `size` bytes, for a message that will own `extra` more. */
static Message *message_new(Context *cx, size_t size, size_t extra) {
    MemoryReservation reservation;
    TRY(heap_lend(&cx->heap, &reservation, size + extra));
    Message *message = malloc(size);
    if (!message) {
        reservation_close(&reservation);
        FAIL(throw_out_of_memory(cx));
    }
    *message = (Message){.reservation = reservation};
    return message;
}

static size_t text_size(Context *cx, Value value) {
    Chars chars = is_string(value) ? string_chars(cx, as_string(value)) : (Chars){0};
    return align_up((size_t)chars.length << chars.wide, 2);
}

static MemoryObject *as_shared_memory(Value value) {
    MemoryObject *memory = as_instance(value, &wasm_memory_class);
    return memory && wasm_get_memory_limits(memory).is_shared ? memory : nullptr;
}

/* (a WebAssembly.Module or Memory): another object for the same module or bytes; undefined for an unshared memory. */
static Value clone_wasm_object(Context *cx, const Args *args) {
    const ModuleObject *module = as_instance(arg(args, 0), &wasm_module_class);
    const MemoryObject *memory = as_shared_memory(arg(args, 0));
    if (module) return cell_value(wasm_module_share(cx, module->module));
    return memory ? cell_value(wasm_memory_share(cx, memory->block)) : VALUE_UNDEFINED;
}

static bool pack_item(Context *cx, Value value, Message *message, size_t *offset) {
    Item item = {.immediate = hole_to_undefined(value)};
    ArrayBuffer *buffer = as_any_buffer(item.immediate);
    const ModuleObject *module = as_instance(item.immediate, &wasm_module_class);
    const MemoryObject *memory = as_shared_memory(item.immediate);
    if (is_string(item.immediate)) {
        Chars chars = string_chars(cx, as_string(value));
        item = (Item){chars.wide ? ITEM_UTF16 : ITEM_LATIN1, chars.length, .offset = *offset};
        memcpy((char *)message + *offset, chars.data, (size_t)chars.length << chars.wide);
        *offset += text_size(cx, value);
    } else if (module) {
        item = (Item){ITEM_WASM_MODULE, .module = wasm_module_retain(module->module)};
    } else if (memory) {
        item = (Item){ITEM_WASM_MEMORY, .shared = shared_block_retain(memory->block)};
    } else if (buffer && buffer->shared) {
        bool is_growable_memory = buffer->is_linear_memory && buffer->max_length != LENGTH_NONE;
        item = (Item){is_growable_memory ? ITEM_WASM_GROWABLE_BUFFER : ITEM_SHARED, buffer->length,
                      .shared = shared_block_retain(buffer->shared)};
    } else if (buffer) {
        item = (Item){ITEM_BYTES, buffer->length, .bytes = malloc(buffer->length + 1)};
        if (!item.bytes) return throw_out_of_memory(cx);
        memcpy(item.bytes, buffer->data, item.size);
    } else if (is_cell(item.immediate) && !(item = (Item){ITEM_END, .end = port_release(value)}).end) {
        return throw_type_error(cx, "%V cannot be sent to another thread", value);
    }
    message->items[message->count++] = item;
    return true;
}

/* Without an `end`, what the list gives up is closed. */
static bool post_list(Context *cx, End *end, Array *list) {
    size_t offset = sizeof(Message) + list->length * sizeof(Item), size = offset, copied = 0;
    for (uint32_t i = 0; i < list->length; i++) {
        const ArrayBuffer *buffer = as_instance(hole_to_undefined(list->items[i]), &array_buffer_class);
        size += text_size(cx, list->items[i]);
        copied += buffer ? buffer->length : 0;
    }
    Message *message = TRY(message_new(cx, size, copied));
    bool is_packed = true;
    for (uint32_t i = 0; i < list->length && is_packed; i++)
        is_packed = pack_item(cx, list->items[i], message, &offset);
    /* A port that is sent to itself could never be read again. */
    for (size_t i = 0; end && i < message->count; i++) {
        if (message->items[i].kind == ITEM_END && message->items[i].end == end->peer) end = NULL;
    }
    if (end && is_packed) {
        end_post(end, message);
    } else {
        free_messages(message);
    }
    return is_packed;
}

/* (port, list) */
static Value post(Context *cx, const Args *args) {
    Array *list = TRY(list_from_array_like(cx, arg(args, 1)));
    Port *port = open_port(arg(args, 0));
    return post_list(cx, port ? port->end : NULL, list) ? VALUE_UNDEFINED : EXCEPTION;
}

/* (port, value): false, with nothing sent, unless the value is plain data. */
static Value post_plain(Context *cx, const Args *args) {
    Port *port = open_port(arg(args, 0));
    Text words = {.memory = &cx->memory};
    Message *message =
        port && plain_write(cx, arg(args, 1), &words) ? message_new(cx, sizeof *message + words.length, 0) : NULL;
    if (message) {
        memcpy(message->items, words.bytes, words.length);
        end_post(port->end, message);
    }
    text_free(&words);
    return cx->termination ? EXCEPTION : boolean_value(message != NULL);
}

/* The far end of a BroadcastChannel's port. Names are shared by all the threads of the process. */
typedef struct Subscriber {
    struct Subscriber *next;
    End *end;
    char name[];
} Subscriber;

static pthread_mutex_t subscribers_lock = PTHREAD_MUTEX_INITIALIZER;
static Subscriber *subscribers;

/* Under the lock. Drops those whose port has closed, and returns the end of the list. */
static Subscriber **prune_subscribers(void) {
    Subscriber **place = &subscribers;
    for (Subscriber *each; (each = *place);) {
        pthread_mutex_lock(&each->end->channel->lock);
        bool is_gone = each->end->peer->is_closed;
        pthread_mutex_unlock(&each->end->channel->lock);
        if (!is_gone) {
            place = &each->next;
            continue;
        }
        *place = each->next;
        end_close(each->end);
        free(each);
    }
    return place;
}

static Value subscribe(Context *cx, const Args *args) {
    const char *name = TRY(require_text(cx, arg(args, 0), "name"));
    size_t size = strlen(name) + 1;
    Subscriber *subscriber = calloc(1, sizeof *subscriber + size);
    End *ends[2];
    if (!subscriber || !channel_new(ends)) {
        free(subscriber);
        return throw_out_of_memory(cx);
    }
    subscriber->end = ends[1];
    memcpy(subscriber->name, name, size);
    pthread_mutex_lock(&subscribers_lock);
    *prune_subscribers() = subscriber;
    pthread_mutex_unlock(&subscribers_lock);
    return port_new(cx, ends[0]);
}

/* (port or undefined, list, name): to each of the name's other subscribers. Gives whether there was one. */
static Value broadcast(Context *cx, const Args *args) {
    Array *list = TRY(list_from_array_like(cx, arg(args, 1)));
    const char *name = TRY(require_text(cx, arg(args, 2), "name"));
    Port *port = open_port(arg(args, 0));
    bool is_sent = true, is_heard = false;
    pthread_mutex_lock(&subscribers_lock);
    prune_subscribers();
    for (Subscriber *each = subscribers; each && is_sent; each = each->next) {
        if ((port && each->end->peer == port->end) || strcmp(each->name, name) != 0) continue;
        is_sent = post_list(cx, each->end, list);
        is_heard = true;
    }
    pthread_mutex_unlock(&subscribers_lock);
    return is_sent ? boolean_value(is_heard) : EXCEPTION;
}

static void free_bytes(Context *cx, void *bytes) {
    memory_free(&cx->memory, bytes);
}

static Value unpack_item(Context *cx, const Message *message, Item *item) {
    Item taken = *item;
    if (taken.kind < ITEM_WASM_MODULE) item->kind = ITEM_IMMEDIATE;
    switch (taken.kind) {
    case ITEM_IMMEDIATE: return taken.immediate;
    case ITEM_BYTES:
        heap_charge(&cx->heap, malloc_usable_size(taken.bytes));
        return cell_value(array_buffer_wrap(cx, taken.bytes, taken.size, free_bytes, taken.bytes));
    case ITEM_SHARED: {
        ArrayBuffer *buffer = array_buffer_share(cx, taken.shared);
        /* A WebAssembly memory grows, but a buffer of fixed length on it does not. */
        if (buffer->max_length == LENGTH_NONE) buffer->length = taken.size;
        return cell_value(buffer);
    }
    case ITEM_WASM_MODULE: return cell_value(wasm_module_share(cx, taken.module));
    case ITEM_WASM_MEMORY: return cell_value(wasm_memory_share(cx, taken.shared));
    case ITEM_WASM_GROWABLE_BUFFER:
        return cell_value(wasm_get_buffer(cx, TRY(wasm_memory_share(cx, taken.shared)), true));
    case ITEM_END: return port_new(cx, taken.end);
    default:
        return cell_value(string_new(cx, (Chars){.data = (const char *)message + taken.offset,
                                                 .length = (uint32_t)taken.size,
                                                 .wide = taken.kind == ITEM_UTF16}));
    }
}

static Value unpack_list(Context *cx, Message *message) {
    Array *list = TRY(array_new(cx, message->count));
    for (size_t i = 0; i < message->count; i++)
        TRY(array_push(cx, list, TRY(unpack_item(cx, message, &message->items[i]))));
    return cell_value(list);
}

/* As a list whose tag says that what follows is finished: the value, and no ports. */
static Value unpack_plain(Context *cx, const Message *message) {
    Value value = TRY(plain_read(cx, (const uint64_t *)message->items));
    return array_pair(cx, int_value(0), array_pair(cx, value, cell_value(array_new(cx, 0))));
}

/* The next list; undefined if there is none yet; null if there will be none. */
static Value take(Context *cx, End *end, bool is_paused) {
    pthread_mutex_lock(&end->channel->lock);
    Message *message = end->first;
    if (message && !is_paused && !(end->first = message->next)) end->last = &end->first;
    bool has_ended = end->peer->is_closed;
    pthread_mutex_unlock(&end->channel->lock);
    if (!message || is_paused) return has_ended && !message ? VALUE_NULL : VALUE_UNDEFINED;
    message->next = NULL;
    reservation_close(&message->reservation);
    Value list = message->count ? unpack_list(cx, message) : unpack_plain(cx, message);
    free_messages(message);
    return list;
}

static Value receive(Context *cx, const Args *args) {
    Port *port = open_port(arg(args, 0));
    return port ? take(cx, port->end, false) : VALUE_NULL;
}

enum { MESSAGES_PER_POLL = 64 };

/* At least 1, so that the end of the channel is noticed too. */
static int batch_size(End *end) {
    int count = 1;
    pthread_mutex_lock(&end->channel->lock);
    for (Message *message = end->first; message && message->next && count < MESSAGES_PER_POLL; message = message->next)
        count++;
    pthread_mutex_unlock(&end->channel->lock);
    return count;
}

typedef struct Reader {
    bide_future future;
    Context *cx;
    Root port;
} Reader;

/* As in Node, a port hands over what was already waiting in one go, up to a limit that lets the rest of the loop have a
 * turn. In a browser each message is a task of its own. */
static bide_poll reader_poll(bide_future *future, bide_waker *waker) {
    Context *cx = ((Reader *)future)->cx;
    Host *host = host_of(cx);
    Port *port = (Port *)((Reader *)future)->port.value;
    for (int left = host->loop->policy == LOOP_BROWSER ? 1 : batch_size(port->end);;) {
        Value list = take(cx, port->end, port->is_paused);
        if (is_undefined(list)) return BIDE_PENDING;
        if (!list) host_report_pending(cx);
        if (list) host_callback(cx, port->context, port->listener, VALUE_UNDEFINED, &list, 1);
        if (is_null(list)) return BIDE_READY;
        if (--left == 0) break;
        host_checkpoint(host);
        if (!port->end || host->loop->stopped) break;
    }
    task_wake(waker);
    return BIDE_PENDING;
}

static void reader_drop(bide_future *future) {
    Root *root = &((Reader *)future)->port;
    ((Port *)root->value)->task = NULL;
    heap_remove_root(root);
}

/* (port, listener, whether waiting keeps the loop alive, whether to pause). The listener takes each list, and null at
 * the end. */
static Value listen_to(Context *cx, const Args *args) {
    static const bide_future_ops ops = {reader_poll, reader_drop};
    Port *port = open_port(arg(args, 0));
    if (!port) return VALUE_UNDEFINED;
    if (!port->task) {
        port->task = TRY(host_new_task(cx, sizeof(Reader), 0));
        Reader *reader = task_future(port->task);
        *reader = (Reader){BIDE_FUTURE(&ops), cx};
        heap_add_root(&cx->heap, &reader->port, cell_value(port));
        store(cx, port, &port->context, async_context_get(cx));
        end_set_waker(port->end, port->task);
    }
    port->is_paused = to_boolean(arg(args, 3));
    task_wake(port->task);
    store(cx, port, &port->listener, arg(args, 1));
    task_set_foreground(port->task, to_boolean(arg(args, 2)));
    return VALUE_UNDEFINED;
}

static Value create_channel(Context *cx, const Args *args) {
    End *ends[2];
    if (!channel_new(ends)) return throw_out_of_memory(cx);
    return cell_value(array_from(cx, VALUES(port_new(cx, ends[0]), port_new(cx, ends[1]))));
}

static Value close_port(Context *cx, const Args *args) {
    end_close(port_release(arg(args, 0)));
    return VALUE_UNDEFINED;
}

/* A new object for the same end, without the listener. */
static Value move_port(Context *cx, const Args *args) {
    return port_new(cx, port_release(arg(args, 0)));
}

const PropertySpec ports_binding[] = {
    METHOD("createChannel", create_channel, 0),
    METHOD("post", post, 2),
    METHOD("postPlain", post_plain, 2),
    METHOD("cloneWasmObject", clone_wasm_object, 1),
    METHOD("subscribe", subscribe, 1),
    METHOD("broadcast", broadcast, 3),
    METHOD("receive", receive, 1),
    METHOD("listen", listen_to, 3),
    METHOD("close", close_port, 1),
    METHOD("move", move_port, 1),
    {0},
};
