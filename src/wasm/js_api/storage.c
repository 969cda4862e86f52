/* wasm/js_api/storage.c: WebAssembly.Memory, Table and Global. */
#include "wasm/js_api/js_api.h"
#include "wasm/runtime/state.h"

static Value get_descriptor_member(Context *cx, const Args *args, Key key) {
    if (!is_object(arg(args, 0)))
        return throw_type_error(cx, "WebAssembly.%V(): Argument 0 must be a descriptor object", callee_name(args));
    return value_get(cx, args->values[0], key);
}

static bool read_address_type(Context *cx, const Args *args, Limits *limits) {
    Value address = TRY(get_descriptor_member(cx, args, ATOM(address)));
    ValueType type = is_undefined(address) ? TYPE_I32 : TRY(to_value_type(cx, address));
    *limits = (Limits){.maximum = UINT64_MAX, .is_64 = type == TYPE_I64};
    return type == TYPE_I32 || type == TYPE_I64 || throw_type_error(cx, "Property 'address' must be 'i32' or 'i64'");
}

static bool read_sizes(Context *cx, const Args *args, Limits *limits) {
    TRY(to_address(cx, TRY(get_descriptor_member(cx, args, ATOM(initial))), limits->is_64, "Property 'initial'",
                   &limits->minimum));
    Value maximum = TRY(get_descriptor_member(cx, args, ATOM(maximum)));
    if ((limits->has_maximum = !is_undefined(maximum)))
        TRY(to_address(cx, maximum, limits->is_64, "Property 'maximum'", &limits->maximum));
    return limits->minimum <= limits->maximum ||
           throw_range_error(cx, "WebAssembly.%V(): Property 'maximum' is below 'initial'", callee_name(args));
}

/* ---- Memory */

static Value construct_memory(Context *cx, const Args *args) {
    Object *prototype = TRY(get_instance_prototype(cx, args, INTRINSIC_WasmMemoryPrototype));
    Limits limits;
    TRY(read_address_type(cx, args, &limits) && read_sizes(cx, args, &limits));
    if (limits.has_maximum && limits.maximum > (limits.is_64 ? MAX_DECLARED_PAGES_64 : MAX_PAGES_32))
        return throw_range_error(cx, "WebAssembly.Memory(): Property 'maximum' is above the upper bound");
    limits.is_shared = to_boolean(TRY(get_descriptor_member(cx, args, ATOM(shared))));
    if (limits.is_shared && !limits.has_maximum)
        return throw_type_error(cx, "WebAssembly.Memory(): If shared is true, maximum property should be defined.");
    TRY(wasm_start(cx));
    return cell_value(wasm_memory_new(cx, prototype, &limits));
}

static Value grow_memory(Context *cx, const Args *args) {
    MemoryObject *memory = TRY(this_instance(cx, args, &wasm_memory_class));
    bool is_64 = wasm_get_memory_limits(memory).is_64;
    uint64_t page_count;
    TRY(to_address(cx, arg(args, 0), is_64, "Argument 0", &page_count));
    int64_t old_count = wasm_memory_grow(cx, memory, page_count);
    return old_count < 0 ? throw_range_error(cx, "WebAssembly.Memory.grow(): Maximum memory size exceeded")
                         : from_address(cx, (uint64_t)old_count, is_64);
}

static Value get_buffer(Context *cx, const Args *args) {
    MemoryObject *memory = TRY(this_instance(cx, args, &wasm_memory_class));
    return cell_value(wasm_get_buffer(cx, memory, memory->buffer && memory->buffer->max_length != LENGTH_NONE));
}

/* The variant is true for a resizable one. */
static Value convert_buffer(Context *cx, const Args *args) {
    MemoryObject *memory = TRY(this_instance(cx, args, &wasm_memory_class));
    if (callee_variant(args) && !wasm_get_memory_limits(memory).has_maximum)
        return throw_type_error(cx, "WebAssembly.Memory.toResizableBuffer(): Memory must have a maximum");
    return cell_value(wasm_get_buffer(cx, memory, callee_variant(args)));
}

DEFINE_INTERFACE(Memory, construct_memory, 1, nullptr, OPERATION("grow", grow_memory, 1),
                 ATTRIBUTE("buffer", get_buffer, nullptr), OPERATION("toFixedLengthBuffer", convert_buffer, 0),
                 OPERATION("toResizableBuffer", convert_buffer, 0, true));

/* ---- Table */

static Value construct_table(Context *cx, const Args *args) {
    Object *prototype = TRY(get_instance_prototype(cx, args, INTRINSIC_WasmTablePrototype));
    Limits limits;
    WasmValue initial;
    ValueType type = TRY(to_value_type(cx, TRY(get_descriptor_member(cx, args, ATOM(element)))));
    if (!is_reference_type(type))
        return throw_type_error(
            cx, "WebAssembly.Table(): Descriptor property 'element' must be a WebAssembly reference type");
    TRY(read_address_type(cx, args, &limits) && read_sizes(cx, args, &limits) &&
        to_initial_value(cx, args, 1, type, &initial));
    return cell_value(wasm_table_new(cx, prototype, type, &limits, initial.bits));
}

static Value get_table_length(Context *cx, const Args *args) {
    const TableObject *table = TRY(this_instance(cx, args, &wasm_table_class));
    return from_address(cx, table->length, table->limits.is_64);
}

/* An argument that is present is converted, even if it is undefined. */
static bool to_table_item(Context *cx, const Args *args, const TableObject *table, WasmValue *out) {
    return args->count > 1 ? wasm_from_js(cx, args->values[1], table->type, out)
                           : to_initial_value(cx, args, 1, table->type, out);
}

static Value grow_table(Context *cx, const Args *args) {
    TableObject *table = TRY(this_instance(cx, args, &wasm_table_class));
    uint64_t count;
    WasmValue initial;
    TRY(to_address(cx, arg(args, 0), table->limits.is_64, "Argument 0", &count) &&
        to_table_item(cx, args, table, &initial));
    int64_t old_length = wasm_table_grow(cx, table, count, initial.bits);
    return old_length < 0 ? throw_range_error(cx, "WebAssembly.Table.grow(): failed to grow table by %g", (double)count)
                          : from_address(cx, (uint64_t)old_length, table->limits.is_64);
}

/* The variant is true for `set`. */
static Value access_table(Context *cx, const Args *args) {
    TableObject *table = TRY(this_instance(cx, args, &wasm_table_class));
    uint64_t index;
    WasmValue item;
    TRY(to_address(cx, arg(args, 0), table->limits.is_64, "Argument 0", &index));
    if (index >= table->length)
        return throw_range_error(cx, "WebAssembly.Table.%V(): invalid address %g in a table of size %u",
                                 callee_name(args), (double)index, table->length);
    if (!callee_variant(args)) return wasm_to_js(cx, (WasmValue){table->items[index]}, table->type);
    TRY(to_table_item(cx, args, table, &item));
    store(cx, table, &table->items[index], item.bits);
    return VALUE_UNDEFINED;
}

DEFINE_INTERFACE(Table, construct_table, 1, nullptr, ATTRIBUTE("length", get_table_length, nullptr),
                 OPERATION("grow", grow_table, 1), OPERATION("set", access_table, 1, true),
                 OPERATION("get", access_table, 1));

/* ---- Global */

static Value construct_global(Context *cx, const Args *args) {
    Object *prototype = TRY(get_instance_prototype(cx, args, INTRINSIC_WasmGlobalPrototype));
    bool is_mutable = to_boolean(TRY(get_descriptor_member(cx, args, ATOM(mutable))));
    ValueType type = TRY(to_value_type(cx, TRY(get_descriptor_member(cx, args, ATOM(value)))));
    WasmValue value;
    TRY(to_initial_value(cx, args, 1, type, &value));
    return cell_value(wasm_global_new(cx, prototype, type, is_mutable, value));
}

static Value get_global_value(Context *cx, const Args *args) {
    const GlobalObject *global = TRY(this_instance(cx, args, &wasm_global_class));
    return wasm_to_js(cx, global->value, global->type);
}

static Value set_global_value(Context *cx, const Args *args) {
    GlobalObject *global = TRY(this_instance(cx, args, &wasm_global_class));
    if (!global->is_mutable)
        return throw_type_error(cx, "set WebAssembly.Global.value: Can't set the value of an immutable global.");
    TRY(wasm_from_js(cx, arg(args, 0), global->type, &global->value));
    heap_barrier_all(&cx->heap, global);
    return VALUE_UNDEFINED;
}

DEFINE_INTERFACE(Global, construct_global, 1, nullptr, OPERATION("valueOf", get_global_value, 0),
                 ATTRIBUTE("value", get_global_value, set_global_value));
