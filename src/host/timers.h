/* host/timers.h: what setTimeout, setInterval and setImmediate make. */
#pragma once

#include "host/host.h"

typedef struct Timeout {
    Object object;
    Value callback;
    Value arguments; /* an array, or a hole for none */
    Value context;
    Timer timer;
    int32_t milliseconds; /* -1 once cleared */
    uint32_t id;          /* 0 until a script asks for it */
    uint8_t nesting;      /* in a browser, how many timers led to this one */
    bool repeats, is_destroyed;
} Timeout;

/* The object that holds setTimeout and its kin. */
Object *timers_object(Context *cx);
/* For Vm.enqueue_task: calls `function(argument)` in the next pending phase. */
[[nodiscard]] bool timers_enqueue_task(Context *cx, Value function, Value argument);
