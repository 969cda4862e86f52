/* runtime/module/load.c: fetching a graph of modules from the host, and the ways to run one. */
#include "runtime/interpreter/operations.h"
#include "runtime/module/record.h"

/* Spec: GraphLoadingState Record, as a Tuple. */
enum { LOAD_PROMISE, LOAD_VISITED, LOAD_PENDING, LOAD_SERIAL, LOAD_SIZE };

static Value ask_host(Context *cx, Source *referrer, String *specifier, Object *attributes) {
    if (!cx->vm->module_hooks)
        return throw_type_error(cx, "Cannot import '%V': there is no module loader", cell_value(specifier));
    return cx->vm->module_hooks->load(cx, referrer, specifier, attributes);
}

static Value request_module(Context *cx, const Module *module, const ModuleRequest *request) {
    Object *attributes = object_create(cx, &plain_class, NULL);
    for (const ImportAttribute *attribute = request->attributes; attribute; attribute = attribute->next) {
        Value value = cell_value(TRY(string_new(cx, attribute->value->text)));
        TRY(object_add(cx, attributes, TRY(key_from_chars(cx, attribute->key->text)), value, PLAIN));
    }
    return ask_host(cx, module_code(module)->source, TRY(string_new(cx, request->specifier->text)), attributes);
}

static bool visit(Context *cx, Tuple *load, Module *module);

/* Ends one of the things that the load waits for. A failure is pending unless `succeeded`. */
static bool finish_step(Context *cx, Tuple *load, bool succeeded) {
    Promise *promise = as_promise(load->items[LOAD_PROMISE]);
    if (!succeeded) return promise_reject_caught(cx, promise);
    load->items[LOAD_PENDING] = int_value(as_int(load->items[LOAD_PENDING]) - 1);
    if (as_int(load->items[LOAD_PENDING])) return true;
    Array *visited = as_array(load->items[LOAD_VISITED]);
    for (uint32_t i = 0; i < visited->length; i++) {
        Module *module = (Module *)visited->items[i];
        if (module->status == MODULE_NEW) module->status = MODULE_UNLINKED;
    }
    return promise_resolve(cx, promise, VALUE_UNDEFINED);
}

static bool accept_module(Context *cx, Tuple *load, Module *importer, uint32_t index, Value module) {
    store(cx, importer->requested, &importer->requested->items[index], module);
    return visit(cx, load, as_module(module));
}

/* `data` holds the load, the importer and the index of its request. */
static Value on_answer(Context *cx, Value data, Value result, bool is_rejected) {
    const Value *items = as_array(data)->items;
    Tuple *load = (Tuple *)items[0];
    bool succeeded =
        is_rejected ? throw_value(cx, result) : accept_module(cx, load, (Module *)items[1], as_int(items[2]), result);
    return finish_step(cx, load, succeeded) ? VALUE_UNDEFINED : EXCEPTION;
}

/* Spec: InnerModuleLoading */
static bool visit(Context *cx, Tuple *load, Module *module) {
    uint32_t serial = as_int(load->items[LOAD_SERIAL]);
    if (module->status != MODULE_NEW || module->visited_in == serial) return true;
    TRY(check_stack(cx));
    module->visited_in = serial;
    TRY(array_push(cx, as_array(load->items[LOAD_VISITED]), cell_value(module)));
    for (const ModuleRequest *request = module->syntax->requests; request; request = request->next) {
        Value answer = module->requested->items[request->index];
        if (!answer) answer = TRY(request_module(cx, module, request));
        if (is_promise(answer)) {
            Array *data =
                array_from(cx, VALUES(cell_value(load), cell_value(module), int_value((int32_t)request->index)));
            load->items[LOAD_PENDING] = int_value(as_int(load->items[LOAD_PENDING]) + 1);
            promise_then_native(cx, as_promise(answer), on_answer, cell_value(data));
        } else {
            TRY(accept_module(cx, load, module, request->index, answer));
        }
    }
    return true;
}

Promise *module_load(Context *cx, Module *module) {
    Promise *promise = promise_new(cx);
    promise->object.cell.flags |= PROMISE_HANDLED;
    Array *visited = array_new(cx, 4);
    Tuple *load = tuple_new(cx, LOAD_SIZE);
    load->items[LOAD_PROMISE] = cell_value(promise);
    load->items[LOAD_VISITED] = cell_value(visited);
    load->items[LOAD_PENDING] = int_value(1);
    load->items[LOAD_SERIAL] = int_value((int32_t)module_next_serial(cx));
    return finish_step(cx, load, visit(cx, load, module)) ? promise : NULL;
}

static Value pass_on(Context *cx, Value data, Value result, bool is_rejected) {
    return is_rejected ? throw_value(cx, result) : data;
}

static Value link_and_evaluate(Context *cx, Value module, Value result, bool is_rejected) {
    if (is_rejected) return throw_value(cx, result);
    TRY(module_link(cx, (Module *)module));
    return cell_value(module_evaluate(cx, (Module *)module));
}

Promise *module_run(Context *cx, Module *module) {
    Promise *loaded = TRY(module_load(cx, module));
    if (promise_state(loaded) != PROMISE_FULFILLED)
        return promise_then_native(cx, loaded, link_and_evaluate, cell_value(module));
    Value evaluation = link_and_evaluate(cx, cell_value(module), VALUE_UNDEFINED, false);
    if (is_exception(evaluation)) return as_promise(promise_reject_caught(cx, promise_new(cx)));
    /* The module's own promise counts as handled, so a failure needs one that does not. */
    if (promise_state(as_promise(evaluation)) == PROMISE_FULFILLED) return as_promise(evaluation);
    if (promise_state(as_promise(evaluation)) == PROMISE_PENDING) {
        return promise_then_native(cx, as_promise(evaluation), pass_on, VALUE_UNDEFINED);
    }
    Promise *failed = promise_new(cx);
    promise_reject(cx, failed, as_promise(evaluation)->result);
    return failed;
}

static RequireResult check_synchronous(Context *cx, Module *module, uint32_t serial) {
    if (module->visited_in == serial) return REQUIRE_DONE;
    module->visited_in = serial;
    if (!check_stack(cx)) return REQUIRE_FAILED;
    if (module->status == MODULE_EVALUATING) return REQUIRE_IS_CYCLE;
    RequireResult result = module_has_await(module) ? REQUIRE_IS_ASYNC : REQUIRE_DONE;
    for (size_t i = 0; i < module->requested->count && result == REQUIRE_DONE; i++) {
        result = check_synchronous(cx, module_requested(module, i), serial);
    }
    return result;
}

static RequireResult outcome_of(Context *cx, const Promise *promise) {
    if (!promise) return REQUIRE_FAILED;
    if (promise_state(promise) == PROMISE_REJECTED) FAIL(throw_value(cx, promise->result));
    return promise_state(promise) == PROMISE_FULFILLED ? REQUIRE_DONE : REQUIRE_IS_ASYNC;
}

RequireResult module_require(Context *cx, Module *module) {
    RequireResult result = outcome_of(cx, module_load(cx, module));
    if (result == REQUIRE_DONE) result = check_synchronous(cx, module, module_next_serial(cx));
    if (result != REQUIRE_DONE) return result;
    return module_link(cx, module) ? outcome_of(cx, module_evaluate(cx, module)) : REQUIRE_FAILED;
}

/* The stages of an `import()`. Each has an array of its promise and, once known, the module. */
static Value fail_import(Context *cx, Value import, Value reason) {
    promise_reject(cx, as_promise(as_array(import)->items[0]), reason);
    return VALUE_UNDEFINED;
}

static Value continue_import(Context *cx, Value import, Value promise, PromiseCallback next) {
    if (is_exception(promise)) return fail_import(cx, import, TRY(catch_exception(cx)));
    promise_then_native(cx, as_promise(promise), next, import);
    return VALUE_UNDEFINED;
}

static Value on_import_evaluated(Context *cx, Value import, Value result, bool is_rejected) {
    if (is_rejected) return fail_import(cx, import, result);
    const Value *items = as_array(import)->items;
    Object *namespace = module_namespace(cx, (Module *)items[1]);
    if (!namespace) return fail_import(cx, import, TRY(catch_exception(cx)));
    return promise_resolve(cx, as_promise(items[0]), cell_value(namespace)) ? VALUE_UNDEFINED : EXCEPTION;
}

static Value on_import_loaded(Context *cx, Value import, Value result, bool is_rejected) {
    return continue_import(cx, import, link_and_evaluate(cx, as_array(import)->items[1], result, is_rejected),
                           on_import_evaluated);
}

static Value on_import_found(Context *cx, Value import, Value result, bool is_rejected) {
    if (is_rejected) return fail_import(cx, import, result);
    TRY(array_push(cx, as_array(import), result));
    return continue_import(cx, import, cell_value(module_load(cx, as_module(result))), on_import_loaded);
}

static Object *read_attributes(Context *cx, Value options) {
    Object *attributes = object_create(cx, &plain_class, NULL);
    if (is_undefined(options)) return attributes;
    if (!is_object(options)) FAIL(throw_type_error(cx, "The second argument of import() must be an object"));
    Value given = TRY(object_get(cx, as_object(options), ATOM(with)));
    if (is_undefined(given)) return attributes;
    if (!is_object(given)) FAIL(throw_type_error(cx, "The 'with' option must be an object"));
    Array *keys = TRY(object_enumerable_keys(cx, as_object(given)));
    for (uint32_t i = 0; i < keys->length; i++) {
        Key key = TRY(to_key(cx, keys->items[i]));
        Value value = TRY(object_get(cx, as_object(given), key));
        if (!is_string(value)) FAIL(throw_type_error(cx, "Import attribute values must be strings"));
        TRY(object_define_value(cx, attributes, key, value, PLAIN));
    }
    return attributes;
}

static Value find_import(Context *cx, Source *referrer, Value specifier, Value options) {
    String *text = TRY(to_string(cx, specifier));
    return ask_host(cx, referrer, text, TRY(read_attributes(cx, options)));
}

Value module_import(Context *cx, Source *referrer, Value specifier, Value options) {
    Value promise = cell_value(promise_new(cx)), import = cell_value(array_from(cx, VALUES(promise)));
    Value answer = find_import(cx, referrer, specifier, options);
    bool is_found = !is_exception(answer) && !is_promise(answer);
    TRY(is_found ? on_import_found(cx, import, answer, false) : continue_import(cx, import, answer, on_import_found));
    return promise;
}

Value runtime_import(Context *cx, const Value *operands, uint32_t count) {
    Source *source = function_code(operands[0])->source;
    return module_import(cx, source->is_eval ? (Source *)source->referrer : source, operands[1], operands[2]);
}
