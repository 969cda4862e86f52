/* The same calls in QuickJS. Its host settles each promise from its own loop, as bide's does. */
#include "measure.h"

#include <quickjs.h>

static JSValue resolvers[2];
static double waiting_result; /* 0 when no call is waiting */

static JSValue host_increment(JSContext *context, JSValueConst self, int count, JSValueConst *values) {
    double n;
    return JS_ToFloat64(context, &n, values[0]) ? JS_EXCEPTION : JS_NewFloat64(context, n + 1);
}

static JSValue host_later(JSContext *context, JSValueConst self, int count, JSValueConst *values) {
    if (JS_ToFloat64(context, &waiting_result, values[0])) return JS_EXCEPTION;
    waiting_result++;
    return JS_NewPromiseCapability(context, resolvers);
}

static void run_loop(JSContext *context) {
    while (waiting_result) {
        JSValue result = JS_NewFloat64(context, waiting_result);
        waiting_result = 0;
        JS_Call(context, resolvers[0], JS_UNDEFINED, 1, &result);
        JS_FreeValue(context, resolvers[0]);
        JS_FreeValue(context, resolvers[1]);
        for (JSContext *job; JS_ExecutePendingJob(JS_GetRuntime(context), &job) > 0;) continue;
    }
}

static void measure_script(JSContext *context, const char *label, const char *function) {
    double start = seconds(), result = 0;
    JSValue count = JS_NewInt32(context, COUNT),
            callee = JS_GetPropertyStr(context, JS_GetGlobalObject(context), function);
    JSValue value = JS_Call(context, callee, JS_UNDEFINED, 1, &count);
    run_loop(context);
    JS_ToFloat64(context, &result, JS_IsObject(value) ? JS_PromiseResult(context, value) : value);
    report(label, start, result);
}

int main(void) {
    JSContext *context = JS_NewContext(JS_NewRuntime());
    JSValue global = JS_GetGlobalObject(context);
    JS_SetPropertyStr(context, global, "hostIncrement", JS_NewCFunction(context, host_increment, "hostIncrement", 1));
    JS_SetPropertyStr(context, global, "hostLater", JS_NewCFunction(context, host_later, "hostLater", 1));
    JS_Eval(context, program, sizeof program - 1, "calls.js", JS_EVAL_TYPE_GLOBAL);
    puts("QuickJS");

    JSValue increment = JS_GetPropertyStr(context, global, "increment"), n = JS_NewInt32(context, 0);
    double start = seconds(), result = 0;
    for (int i = 0; i < COUNT; i++) n = JS_Call(context, increment, JS_UNDEFINED, 1, &n);
    JS_ToFloat64(context, &result, n);
    report("C calls script", start, result);

    measure_script(context, "script calls C", "callHost");
    measure_script(context, "async host call", "awaitHost");
    return 0;
}
