/* modules/net/sockets.h: a socket as scripts hold it. A task polls it, and tells its owner what happened. */
#pragma once

#include "host/host.h"
#include "loop/socket.h"

typedef struct Handle {
    Object object;
    Value owner;    /* the receiver of `listener` */
    Value listener; /* takes an event's number and its value */
    Value context;
    Value parser;   /* an HTTP parser that takes the input, or a hole */
    Socket *socket; /* NULL once closed */
    Task *task;
    double bytes_read;
    bool wants_input, awaits_flush, has_reported_end;
} Handle;

/* Takes `socket`, also on failure. It stays alive until a script closes it. */
Handle *handle_new(Context *cx, Socket *socket);

/* modules/http/parser.c: gives an array of events. */
Value http_parser_execute(Context *cx, Value parser, const char *bytes, size_t size);
