/* WeakRef and FinalizationRegistry. */
#include "builtins/collections.h"
#include "runtime/async/jobs.h"
#include "runtime/interpreter/vm.h"

static void defer(Heap *heap, Object *object) {
    heap_defer_weak(heap, &object->cell);
}

static void mark_nothing(Heap *heap, Object *object) {}

typedef struct WeakRef {
    Object object;
    Value target;
    uint32_t kept_index; /* where it last put the target in Vm.kept_objects */
} WeakRef;

static void sweep_weak_ref(Heap *heap, Object *object) {
    WeakRef *ref = (WeakRef *)object;
    if (!heap_is_marked(heap, ref->target)) ref->target = VALUE_UNDEFINED;
}

static const ObjectClass weak_ref_class = {"WeakRef", .size = sizeof(WeakRef), .trace = defer,
                                           .trace_weak = mark_nothing, .sweep_weak = sweep_weak_ref};

/* Spec: WeakRefDeref */
static Value keep_target(Context *cx, WeakRef *ref) {
    Value target = ref->target;
    if (is_undefined(target)) return target;
    if (!cx->vm->kept_objects) cx->vm->kept_objects = array_new(cx, 0);
    Array *kept = cx->vm->kept_objects;
    if (ref->kept_index < kept->length && kept->items[ref->kept_index] == target) return target;
    ref->kept_index = kept->length;
    return array_push(cx, kept, target) ? target : EXCEPTION;
}

static Value weak_ref_constructor(Context *cx, const Args *args) {
    TRY(require_new(cx, args));
    if (!can_be_held_weakly(arg(args, 0))) return throw_type_error(cx, "WeakRef: invalid target");
    WeakRef *ref = TRY(object_create_from(cx, &weak_ref_class, args->new_target, INTRINSIC_WeakRefPrototype));
    ref->target = args->values[0];
    TRY(keep_target(cx, ref));
    return cell_value(ref);
}

static Value weak_ref_deref(Context *cx, const Args *args) {
    return keep_target(cx, TRY(this_instance(cx, args, &weak_ref_class)));
}

typedef struct Registry {
    Object object;
    Value callback;
    Function *cleaner;    /* the job for one dead target */
    Collection *active;   /* a set of Registrations */
    Collection *by_token; /* a weak map to sets of them */
    Array *pending;       /* Registrations that wait for the cleanup task; NULL unless that is queued */
} Registry;

typedef struct Registration {
    Object object;
    Registry *registry;
    Value held;
    Collection *siblings; /* those with the same token, or NULL */
    Value target;
} Registration;

static void sweep_registration(Heap *heap, Object *object) {
    Registration *registration = (Registration *)object;
    if (heap_is_marked(heap, registration->target)) return;
    registration->target = VALUE_UNDEFINED;
    jobs_push(context_of(heap), JOB_CALL, registration->registry->cleaner, cell_value(registration), 0);
}

static const ObjectClass registry_class = {"FinalizationRegistry", .value_count = 5, .size = sizeof(Registry)};
static const ObjectClass registration_class = {
    "Object",       .value_count = 3,           .size = sizeof(Registration),
    .trace = defer, .trace_weak = mark_nothing, .sweep_weak = sweep_registration};

static Value run_cleanup_task(Context *cx, const Args *args);

static bool enqueue_cleanup_task(Context *cx, Registry *registry) {
    Function *task = function_new(cx, run_cleanup_task, "", 1);
    if (cx->vm->enqueue_task) return cx->vm->enqueue_task(cx, cell_value(task), cell_value(registry));
    jobs_push_call(cx, cell_value(task), cell_value(registry));
    return true;
}

/* Spec: CleanupFinalizationRegistry. If a callback throws, the remaining ones run in another task. */
static Value run_cleanup_task(Context *cx, const Args *args) {
    Registry *registry = (Registry *)args->values[0];
    while (registry->pending->length) {
        Value item = registry->pending->items[registry->pending->length - 1];
        TRY(array_resize(cx, registry->pending, registry->pending->length - 1));
        Registration *registration = (Registration *)item;
        if (!collection_delete(cx, registry->active, item)) continue;
        if (registration->siblings) collection_delete(cx, registration->siblings, item);
        if (call(cx, registry->callback, VALUE_UNDEFINED, VALUES(registration->held))) continue;
        Value error = TRY(catch_exception(cx));
        TRY(enqueue_cleanup_task(cx, registry));
        return throw_value(cx, error);
    }
    registry->pending = nullptr;
    return VALUE_UNDEFINED;
}

/* The job for one dead target. The collector cannot allocate, so this is what queues the task. */
static Value schedule_cleanup(Context *cx, const Args *args) {
    Registry *registry = ((Registration *)args->values[0])->registry;
    if (!registry->pending) {
        TRY(enqueue_cleanup_task(cx, registry));
        STORE(cx, registry, pending, array_new(cx, 4));
    }
    return undefined_unless_failed(array_push(cx, registry->pending, args->values[0]));
}

static Value registry_constructor(Context *cx, const Args *args) {
    TRY(require_new(cx, args));
    if (!is_callable(arg(args, 0))) return throw_type_error(cx, "FinalizationRegistry: cleanup must be callable");
    Registry *registry =
        TRY(object_create_from(cx, &registry_class, args->new_target, INTRINSIC_FinalizationRegistryPrototype));
    registry->callback = args->values[0];
    STORE(cx, registry, cleaner, function_new(cx, schedule_cleanup, "", 1));
    STORE(cx, registry, active, set_new(cx));
    STORE(cx, registry, by_token, object_create(cx, &weak_map_class, NULL));
    return cell_value(registry);
}

static bool require_token(Context *cx, Value token) {
    return can_be_held_weakly(token) || throw_type_error(cx, "Invalid unregisterToken ('%V')", token);
}

static Value registry_register(Context *cx, const Args *args) {
    Registry *registry = TRY(this_instance(cx, args, &registry_class));
    Value target = arg(args, 0), token = arg(args, 2);
    if (!can_be_held_weakly(target))
        return throw_type_error(cx, "FinalizationRegistry.prototype.register: invalid target");
    if (target == arg(args, 1))
        return throw_type_error(cx, "FinalizationRegistry.prototype.register: target and holdings must not be same");
    Collection *siblings = NULL;
    if (!is_undefined(token)) {
        TRY(require_token(cx, token));
        CollectionEntry *entry = collection_find(cx, registry->by_token, token);
        siblings = entry ? (Collection *)entry->value : set_new(cx);
        TRY(collection_set(cx, registry->by_token, token, cell_value(siblings)));
    }
    Registration *registration = object_create(cx, &registration_class, NULL);
    *registration = (Registration){registration->object, registry, arg(args, 1), siblings, target};
    if (siblings) TRY(collection_set(cx, siblings, cell_value(registration), VALUE_UNDEFINED));
    return undefined_unless_failed(collection_set(cx, registry->active, cell_value(registration), VALUE_UNDEFINED));
}

static Value registry_unregister(Context *cx, const Args *args) {
    Registry *registry = TRY(this_instance(cx, args, &registry_class));
    TRY(require_token(cx, arg(args, 0)));
    CollectionEntry *entry = collection_find(cx, registry->by_token, args->values[0]);
    if (!entry) return VALUE_FALSE;
    Collection *siblings = (Collection *)entry->value;
    for (CollectionCursor cursor = {0}; (entry = collection_next(siblings, &cursor));)
        collection_delete(cx, registry->active, entry->key);
    collection_delete(cx, registry->by_token, args->values[0]);
    return boolean_value(siblings->size);
}

static const PropertySpec weak_ref_methods[] = {METHOD("deref", weak_ref_deref, 0), TO_STRING_TAG("WeakRef"), {0}};

static const PropertySpec registry_methods[] = {
    METHOD("register", registry_register, 2),
    METHOD("unregister", registry_unregister, 1),
    TO_STRING_TAG("FinalizationRegistry"),
    {0},
};

DEFINE_CLASS(WeakRef, weak_ref_constructor, 1, NULL, weak_ref_methods);
DEFINE_CLASS(FinalizationRegistry, registry_constructor, 1, NULL, registry_methods);
