/* runtime/interpreter/disposal.h: a stack of resources, for `using` and for the disposable stacks. */
#pragma once

#include "runtime/interpreter/code.h"

/* Spec: DisposeCapability Record. A cell. */
typedef struct Disposals Disposals;

/* Never fails. */
Disposals *disposals_new(Context *cx);
/* Spec: AddDisposableResource, without and with its method. */
[[nodiscard]] bool disposals_add(Context *cx, Disposals *disposals, Value resource, bool is_async);
[[nodiscard]] bool disposals_add_method(Context *cx, Disposals *disposals, Value resource, Value method, bool is_async);
/* Records an exception, which suppresses any earlier one. */
[[nodiscard]] bool disposals_fail(Context *cx, Disposals *disposals, Value exception);
/* Spec: DisposeResources, up to its next Await. Gives the value to await before calling again, and a rejection of that
 * goes to disposals_fail. At the end it gives `disposals` itself, or throws what was recorded. */
Value disposals_run(Context *cx, Disposals *disposals);
