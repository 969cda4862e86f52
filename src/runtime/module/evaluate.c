/* runtime/module/evaluate.c: running a graph of modules in order, through cycles and top-level `await`. */
#include "runtime/module/record.h"

#include <stdlib.h>

static bool execute_async(Context *cx, Module *module);

static Value execute(Context *cx, Module *module) {
    if (module->body) return call(cx, cell_value(module->body), VALUE_UNDEFINED, VALUES(VALUE_FALSE));
    return module->steps(cx, module, module->data) ? VALUE_UNDEFINED : EXCEPTION;
}

static uint32_t parent_count(const Module *module) {
    return module->async_parents ? module->async_parents->length : 0;
}

static Module *parent_at(const Module *module, uint32_t index) {
    return (Module *)module->async_parents->items[index];
}

/* Spec: AsyncModuleExecutionRejected */
static bool fail_async(Context *cx, Module *module, Value error) {
    if (module->status == MODULE_EVALUATED) return true;
    TRY(check_stack(cx));
    STORE(cx, module, error, error);
    module->status = MODULE_EVALUATED;
    module->async_order = 0;
    if (module->evaluation) promise_reject(cx, module->evaluation, error);
    for (uint32_t i = 0; i < parent_count(module); i++) TRY(fail_async(cx, parent_at(module, i), error));
    return true;
}

static bool finish_async(Context *cx, Module *module) {
    module->status = MODULE_EVALUATED;
    module->async_order = 0;
    return !module->evaluation || promise_resolve(cx, module->evaluation, VALUE_UNDEFINED);
}

/* Spec: GatherAvailableAncestors */
static bool gather_ready(Context *cx, const Module *module, Array *ready) {
    TRY(check_stack(cx));
    for (uint32_t i = 0; i < parent_count(module); i++) {
        Module *parent = parent_at(module, i);
        if (parent->error || parent->cycle_root->error || --parent->pending_dependencies) continue;
        TRY(array_push(cx, ready, cell_value(parent)));
        if (!module_has_await(parent)) TRY(gather_ready(cx, parent, ready));
    }
    return true;
}

static int compare_order(const void *a, const void *b) {
    uint32_t first = (*(Module *const *)a)->async_order, second = (*(Module *const *)b)->async_order;
    return (first > second) - (first < second);
}

/* Spec: AsyncModuleExecutionFulfilled */
static bool succeed_async(Context *cx, Module *module) {
    if (module->status == MODULE_EVALUATED) return true;
    TRY(finish_async(cx, module));
    Array *ready = array_new(cx, 4);
    TRY(gather_ready(cx, module, ready));
    qsort(ready->items, ready->length, sizeof(Value), compare_order);
    for (uint32_t i = 0; i < ready->length; i++) {
        Module *next = (Module *)ready->items[i];
        if (next->status == MODULE_EVALUATED) continue;
        bool has_run = module_has_await(next) ? execute_async(cx, next) : execute(cx, next) && finish_async(cx, next);
        if (!has_run) TRY(fail_async(cx, next, TRY(catch_exception(cx))));
    }
    return true;
}

static Value on_executed(Context *cx, Value module, Value result, bool is_rejected) {
    TRY(is_rejected ? fail_async(cx, (Module *)module, result) : succeed_async(cx, (Module *)module));
    return VALUE_UNDEFINED;
}

/* Spec: ExecuteAsyncModule */
static bool execute_async(Context *cx, Module *module) {
    return promise_then_native(cx, as_promise(TRY(execute(cx, module))), on_executed, cell_value(module));
}

static bool depend_on(Context *cx, Module *module, Module *required) {
    if (required->status == MODULE_EVALUATING) {
        module->ancestor_index = MIN(module->ancestor_index, required->ancestor_index);
    } else {
        required = required->cycle_root;
        if (required->error) return throw_value(cx, required->error);
    }
    if (!required->async_order) return true;
    module->pending_dependencies++;
    if (!required->async_parents) STORE(cx, required, async_parents, array_new(cx, 1));
    return array_push(cx, required->async_parents, cell_value(module));
}

/* Spec: InnerModuleEvaluation. A module's place on the stack serves as its index. */
static bool evaluate_graph(Context *cx, Module *module, Array *stack) {
    if (module->error) return throw_value(cx, module->error);
    if (module->status != MODULE_LINKED) return true;
    TRY(check_stack(cx));
    uint32_t index = module->ancestor_index = stack->length;
    TRY(array_push(cx, stack, cell_value(module)));
    module->status = MODULE_EVALUATING;
    STORE(cx, module, cycle_root, module);
    for (size_t i = 0; i < module->requested->count; i++) {
        TRY(evaluate_graph(cx, module_requested(module, i), stack));
        TRY(depend_on(cx, module, module_requested(module, i)));
    }
    if (module->pending_dependencies || module_has_await(module)) {
        module->async_order = module_next_serial(cx);
        if (!module->pending_dependencies) TRY(execute_async(cx, module));
    } else {
        TRY(execute(cx, module));
    }
    if (module->ancestor_index != index) return true;
    for (uint32_t i = index; i < stack->length; i++) {
        Module *member = (Module *)stack->items[i];
        member->status = member->async_order ? MODULE_EVALUATING_ASYNC : MODULE_EVALUATED;
        STORE(cx, member, cycle_root, module);
    }
    return array_resize(cx, stack, index);
}

Promise *module_evaluate(Context *cx, Module *module) {
    if (module->status > MODULE_EVALUATING) module = module->cycle_root;
    if (module->evaluation) return module->evaluation;
    Promise *promise = promise_new(cx);
    promise->object.cell.flags |= PROMISE_HANDLED;
    STORE(cx, module, evaluation, promise);
    Array *stack = array_new(cx, 4);
    if (evaluate_graph(cx, module, stack)) {
        return module->async_order || promise_resolve(cx, promise, VALUE_UNDEFINED) ? promise : NULL;
    }
    Value error = catch_exception(cx);
    for (uint32_t i = 0; i < stack->length; i++) {
        Module *member = (Module *)stack->items[i];
        member->status = MODULE_EVALUATED;
        STORE(cx, member, error, error ? error : VALUE_NULL); /* a termination has no value to remember */
    }
    promise_reject(cx, promise, TRY(error));
    return promise;
}
