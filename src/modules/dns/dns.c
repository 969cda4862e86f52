/* modules/dns/dns.c: one DNS question as a future, on c-ares. The script retries, and reads the answer's records.
 * Each question has its own channel, so it has a fresh port, and dropping it disturbs no other. */
#define CARES_NO_DEPRECATED
#include "base/descriptors.h"
#include "base/library.h"
#include "host/bindings.h"
#include "host/bytes.h"
#include "host/errors.h"
#include "host/host.h"

#include <ares.h>
#include <stdlib.h>

/* clang-format off */
#define CARES_FUNCTIONS(X) \
    X(ares_init_options) X(ares_destroy) X(ares_get_servers_ports) X(ares_set_servers_ports_csv) X(ares_free_data) \
    X(ares_set_local_ip4) X(ares_set_local_ip6) X(ares_query) X(ares_process_fd) X(ares_timeout)
/* clang-format on */

LIBRARY_DECLARE(cares, CARES_FUNCTIONS);
LIBRARY_DEFINE(cares, CARES_FUNCTIONS, "libcares.so.2", "libc-ares2");

/* These two live until libuv has closed their handles. */
typedef struct Line {
    uv_poll_t poll;
    Link link;
    ares_socket_t socket;
} Line;

typedef struct Exchange {
    uv_timer_t timer;
    ares_channel channel;
    Link lines;
    Task *task; /* NULL once it has the outcome */
    int status;
    Bytes answer;
} Exchange;

/* What the script holds, to cancel by. */
typedef struct Question {
    Object object;
    Value listener, context;
    Task *task; /* NULL once dropped */
} Question;

static const ObjectClass question_class = {.name = "Question", .value_count = 2, .size = sizeof(Question)};

typedef struct Asking {
    bide_future future;
    Context *cx;
    Root question;
    Exchange *exchange;
} Asking;

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

static void on_timer(uv_timer_t *timer);

static void process(Exchange *exchange, ares_socket_t readable, ares_socket_t writable) {
    cares.ares_process_fd(exchange->channel, readable, writable);
    struct timeval wait;
    if (cares.ares_timeout(exchange->channel, NULL, &wait))
        uv_timer_start(&exchange->timer, on_timer, (uint64_t)(wait.tv_sec * 1000 + wait.tv_usec / 1000 + 1), 0);
}

static void on_timer(uv_timer_t *timer) {
    process((Exchange *)timer, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

/* On an error, c-ares learns what it was by using the socket. */
static void on_ready(uv_poll_t *poll, int status, int events) {
    ares_socket_t socket = ((Line *)poll)->socket;
    process(poll->data, status || (events & UV_READABLE) ? socket : ARES_SOCKET_BAD,
            status || (events & UV_WRITABLE) ? socket : ARES_SOCKET_BAD);
}

static Line *find_line(Exchange *exchange, ares_socket_t socket) {
    for (Link *link = exchange->lines.next; link != &exchange->lines; link = link->next) {
        if (CONTAINER_OF(link, Line, link)->socket == socket) return CONTAINER_OF(link, Line, link);
    }
    return NULL;
}

/* A socket that cannot be watched leaves its question to time out. */
static Line *open_line(Exchange *exchange, ares_socket_t socket) {
    Line *line = malloc(sizeof *line);
    if (!line || uv_poll_init_socket(exchange->timer.loop, &line->poll, socket)) {
        free(line);
        return NULL;
    }
    line->poll.data = exchange;
    line->socket = socket;
    list_append(&exchange->lines, &line->link);
    return line;
}

static void watch_socket(void *exchange, ares_socket_t socket, int reads, int writes) {
    Line *line = find_line(exchange, socket);
    if (reads || writes) {
        if (line || (line = open_line(exchange, socket)))
            uv_poll_start(&line->poll, (reads ? UV_READABLE : 0) | (writes ? UV_WRITABLE : 0), on_ready);
    } else if (line) {
        list_remove(&line->link);
        uv_close((uv_handle_t *)&line->poll, free_handle);
    }
}

static void on_answer(void *data, int status, int timeouts, uint8_t *answer, int size) {
    Exchange *exchange = data;
    if (status == ARES_EDESTRUCTION) return;
    if (!status && (exchange->answer.data = malloc((size_t)size)))
        memcpy(exchange->answer.data, answer, exchange->answer.size = (size_t)size);
    exchange->status = status || exchange->answer.data ? status : ARES_ENOMEM;
    task_wake(exchange->task);
    exchange->task = NULL;
}

static bide_poll asking_poll(bide_future *future, bide_waker *waker) {
    Asking *self = (Asking *)future;
    const Exchange *exchange = self->exchange;
    if (exchange->task) return BIDE_PENDING;
    Question *question = (Question *)self->question.value;
    question->task = NULL;
    TypedArray *answer = buffer_new(self->cx, exchange->answer.data, exchange->answer.size);
    if (answer) {
        host_callback(self->cx, question->context, question->listener, VALUE_UNDEFINED,
                      VALUES(int_value(exchange->status), cell_value(answer)));
    } else {
        host_report_pending(self->cx);
    }
    return BIDE_READY;
}

static void asking_drop(bide_future *future) {
    Asking *self = (Asking *)future;
    ((Question *)self->question.value)->task = NULL;
    heap_remove_root(&self->question);
    if (self->exchange->channel) cares.ares_destroy(self->exchange->channel);
    free(self->exchange->answer.data);
    uv_close((uv_handle_t *)&self->exchange->timer, free_handle);
}

static bool load(Context *cx) {
    return LIBRARY_LOAD(cares) || throw_error(cx, INTRINSIC_Error, "%s", cares.library.error);
}

/* Returns an ARES_ status. */
static int open_channel(Exchange *exchange, const char *servers, int timeout, const char *local4, const char *local6) {
    /* A server's refusal or failure is the outcome, not a reason to ask the next. */
    struct ares_options options = {.flags = ARES_FLAG_NOCHECKRESP,
                                   .timeout = timeout,
                                   .tries = 1,
                                   .sock_state_cb = watch_socket,
                                   .sock_state_cb_data = exchange};
    int status = cares.ares_init_options(&exchange->channel, &options,
                                         ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB);
    if (status) return status;
    uint32_t address[4];
    if (!uv_inet_pton(AF_INET, local4, address)) cares.ares_set_local_ip4(exchange->channel, ntohl(address[0]));
    if (!uv_inet_pton(AF_INET6, local6, address)) cares.ares_set_local_ip6(exchange->channel, (uint8_t *)address);
    return *servers ? cares.ares_set_servers_ports_csv(exchange->channel, servers) : ARES_EBADSTR;
}

/* (listener, name, record type, servers with commas between, milliseconds for each, own IPv4 and IPv6 address or "").
 * The listener takes an ARES_ status and the answer. */
static Value ask(Context *cx, const Args *args) {
    enum { CLASS_INTERNET = 1 };
    static const bide_future_ops ops = {asking_poll, asking_drop};
    const char *name = TRY(require_text(cx, arg(args, 1), "name")),
               *servers = TRY(require_text(cx, arg(args, 3), "servers"));
    const char *local4 = TRY(require_text(cx, arg(args, 5), "ipv4")),
               *local6 = TRY(require_text(cx, arg(args, 6), "ipv6"));
    TRY(load(cx));
    Question *question = object_create(cx, &question_class, NULL);
    question->listener = arg(args, 0);
    question->context = async_context_get(cx);
    TRY(host_open_loop(cx));
    Exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange || !(exchange->task = question->task = loop_new_task(host_of(cx)->loop, sizeof(Asking), 0))) {
        free(exchange);
        return throw_out_of_memory(cx);
    }
    list_init(&exchange->lines);
    uv_timer_init(host_of(cx)->loop->uv, &exchange->timer);
    Asking *asking = task_future(question->task);
    *asking = (Asking){BIDE_FUTURE(&ops), cx, .exchange = exchange};
    heap_add_root(&cx->heap, &asking->question, cell_value(question));
    int status = open_channel(exchange, servers, int_arg(args, 4), local4, local6);
    if (status) {
        on_answer(exchange, status, 0, NULL, 0);
    } else {
        cares.ares_query(exchange->channel, name, CLASS_INTERNET, int_arg(args, 2), on_answer, exchange);
        process(exchange, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
    }
    return cell_value(question);
}

/* (question). Its listener is not called. */
static Value cancel(Context *cx, const Args *args) {
    Question *question = as_instance(arg(args, 0), &question_class);
    if (question && question->task) task_cancel(question->task);
    return VALUE_UNDEFINED;
}

static void read_system_servers(void *servers) {
    ares_channel channel;
    if (cares.ares_init_options(&channel, &(struct ares_options){0}, 0)) return;
    cares.ares_get_servers_ports(channel, (struct ares_addr_port_node **)servers);
    cares.ares_destroy(channel);
}

/* Gives pairs of an address and a port, which is 0 for the usual one. */
static Value system_servers(Context *cx, const Args *args) {
    TRY(load(cx));
    Array *list = array_new(cx, 0);
    struct ares_addr_port_node *servers = nullptr;
    /* The script caches the result, so the descriptor limit must not look like an empty configuration. */
    if (!call_with_free_descriptors(read_system_servers, (void *)&servers))
        return throw_system_error(cx, UV_EMFILE, "open", "/etc/resolv.conf");
    for (const struct ares_addr_port_node *server = servers; server; server = server->next) {
        char text[INET6_ADDRSTRLEN] = "";
        uv_inet_ntop(server->family, &server->addr, text, sizeof text);
        array_push(cx, list, cell_value(array_from(cx, VALUES(text_value(cx, text), int_value(server->udp_port)))));
    }
    cares.ares_free_data(servers);
    return cell_value(list);
}

/* (text) gives an address's bytes, and (bytes) gives its text. */
static Value convert_address(Context *cx, const Args *args) {
    Bytes given;
    TRY(bytes_of(cx, arg(args, 0), &given));
    char out[INET6_ADDRSTRLEN];
    if (is_string(args->values[0])) {
        const char *text = TRY(require_text(cx, args->values[0], "address"));
        bool is_long = strchr(text, ':');
        return uv_inet_pton(is_long ? AF_INET6 : AF_INET, text, out)
                   ? VALUE_UNDEFINED
                   : cell_value(buffer_new(cx, out, is_long ? 16 : 4));
    }
    if (given.size != 4 && given.size != 16) return VALUE_UNDEFINED;
    uv_inet_ntop(given.size == 4 ? AF_INET : AF_INET6, given.data, out, sizeof out);
    return text_value(cx, out);
}

const PropertySpec dns_binding[] = {
    METHOD("ask", ask, 7),
    METHOD("cancel", cancel, 1),
    METHOD("systemServers", system_servers, 0),
    METHOD("convertAddress", convert_address, 1),
    {0},
};
