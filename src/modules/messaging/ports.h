/* modules/messaging/ports.h: channels between runtimes. A message is a flat list of primitives, buffers and ports;
 * modules/messaging/clone.js makes one from any value. */
#pragma once

#include "host/host.h"

/* One end of a channel. It has one owner at a time, on any thread. */
typedef struct End End;

/* False when out of memory. */
[[nodiscard]] bool channel_new(End *ends[2]);
/* Frees `end`, which may be NULL. The other one hears of it after the messages that were sent before. */
void end_close(End *end);
/* Sends a list of one number. */
void end_post_number(End *end, int32_t number);

/* The object that scripts hold. Takes `end`. */
Value port_new(Context *cx, End *end);
/* Takes the end back out of such an object; NULL if it has none. */
End *port_release(Value port);
