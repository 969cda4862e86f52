#include "modules/process/process.h"
#include "host/bindings.h"
#include "host/errors.h"
#include "host/loader/loader.h"
#include "host/scripts.h"
#include "runtime/object/bigint.h"

#include <errno.h>
#include <openssl/opensslv.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODE_VERSION "26.0.0"

#if defined(__x86_64__)
#define ARCHITECTURE "x64"
#elif defined(__aarch64__)
#define ARCHITECTURE "arm64"
#else
#define ARCHITECTURE "unknown"
#endif

enum { EXIT_UNCAUGHT = 1, EXIT_HANDLER_THREW = 7, EXIT_UNSETTLED_AWAIT = 13 };

static Value emitter_method(Context *cx, const Args *args);

static bool process_has_listeners(Context *cx) {
    if (script_is_loaded(cx, "modules/process/members")) return true;
    /* A replacement for `emit` receives the events without any listener. */
    Value process = host_slot(cx, SLOT_PROCESS);
    if (!process) return false;
    Value method = object_peek(cx, as_object(process), ATOM(emit));
    return !method || !has_kind(method, KIND_FUNCTION) ||
           as_function(method)->function_template->entry != emitter_method;
}

static bool emit(Context *cx, Value event) {
    if (!process_has_listeners(cx)) return true;
    return invoke(cx, cell_value(process_object(cx)), ATOM(emit), VALUES(event, int_value(host_of(cx)->exit_code)));
}

static bool emit_exit(Context *cx) {
    Host *host = host_of(cx);
    if (host->is_exiting) return true;
    host->is_exiting = true;
    return emit(cx, ATOM(exit));
}

static void set_exit_code(Host *host, int code) {
    host->has_exit_code = true;
    host->exit_code = code;
}

static bool process_before_exit(Context *cx) {
    return emit(cx, ATOM(beforeExit));
}

static bool process_end(Context *cx) {
    Host *host = host_of(cx);
    bool is_unsettled = host->main_promise && promise_state(host->main_promise) == PROMISE_PENDING;
    if (is_unsettled && !host->has_exit_code) {
        static const char warning[] = "Warning: Detected unsettled top-level await\n";
        (void)host_write_output(cx, STDERR_FILENO, warning, sizeof warning - 1);
        set_exit_code(host, EXIT_UNSETTLED_AWAIT);
    }
    TRY(emit_exit(cx));
    TRY(jobs_run(cx));
    host->has_exited = host->loop->stopped = true;
    return true;
}

static void process_fail(Context *cx, bool in_handler) {
    Host *host = host_of(cx);
    int code = in_handler && !host->worker ? EXIT_HANDLER_THREW : EXIT_UNCAUGHT;
    if (!host->is_exiting || !host->has_exit_code) set_exit_code(host, code);
    if (!in_handler && !emit_exit(cx)) (void)catch_exception(cx);
    host->has_exited = true;
}

static Value process_get_exit_code(Context *cx, const Args *args) {
    return host_of(cx)->has_exit_code ? int_value(host_of(cx)->exit_code) : VALUE_UNDEFINED;
}

static Value process_set_exit_code(Context *cx, const Args *args) {
    Value code = arg(args, 0);
    if (!is_int(code) && !is_nullish(code))
        code = TRY(script_call(cx, "modules/process/members", ATOM(toExitCode), VALUES(code)));
    set_exit_code(host_of(cx), is_number(code) ? double_to_int32(as_number(code)) : 0);
    host_of(cx)->has_exit_code = !is_nullish(code);
    return VALUE_UNDEFINED;
}

static Value process_really_exit(Context *cx, const Args *args) {
    Host *host = host_of(cx);
    set_exit_code(host, int_arg(args, 0));
    host->has_exited = host->loop->stopped = true;
    return terminate(cx, TERMINATION_EXIT);
}

static Value process_exit(Context *cx, const Args *args) {
    if (!is_undefined(arg(args, 0))) TRY(process_set_exit_code(cx, args));
    TRY(emit_exit(cx));
    return invoke(cx, cell_value(process_object(cx)), ATOM(reallyExit), VALUES(int_value(host_of(cx)->exit_code)));
}

static Value process_is_exiting(Context *cx, const Args *args) {
    return boolean_value(host_of(cx)->is_exiting);
}

static Value process_set_exiting(Context *cx, const Args *args) {
    host_of(cx)->is_exiting = to_boolean(arg(args, 0));
    return VALUE_UNDEFINED;
}

/* The threads of a process share its folder. As in Node, only a change made through process.chdir is noticed. */
static _Atomic int32_t folder_changes;

static Value process_cwd(Context *cx, const Args *args) {
    Value changes = int_value(folder_changes);
    if (host_slot(cx, SLOT_FOLDER_CHANGES) != changes) {
        host_set_slot(cx, SLOT_FOLDER, TRY(text_value(cx, TRY(path_current(cx)))));
        host_set_slot(cx, SLOT_FOLDER_CHANGES, changes);
    }
    return host_slot(cx, SLOT_FOLDER);
}

static Value process_chdir(Context *cx, const Args *args) {
    const char *path = TRY(require_text(cx, arg(args, 0), "directory"));
    if (chdir(path)) return throw_system_error(cx, -errno, "chdir", path);
    folder_changes++;
    return VALUE_UNDEFINED;
}

static Value process_uptime(Context *cx, const Args *args) {
    return number_value((double)(host_clock(cx) - (int64_t)host_of(cx)->start_time) / 1e9);
}

static Value process_hrtime(Context *cx, const Args *args) {
    int64_t now = host_clock(cx);
    if (!is_undefined(arg(args, 0))) {
        double seconds, nanoseconds;
        Object *earlier = TRY(to_object(cx, args->values[0]));
        TRY(to_integer(cx, TRY(object_get_index(cx, earlier, 0)), &seconds));
        TRY(to_integer(cx, TRY(object_get_index(cx, earlier, 1)), &nanoseconds));
        now -= (int64_t)double_to_int32(seconds) * 1000000000 + double_to_int32(nanoseconds);
    }
    return cell_value(array_from(cx, VALUES(int64_value(now / 1000000000), int64_value(now % 1000000000))));
}

static Value process_hrtime_bigint(Context *cx, const Args *args) {
    return cell_value(bigint_from_int64(cx, host_clock(cx)));
}

static Value process_rss(Context *cx, const Args *args) {
    size_t size = 0;
    uv_resident_set_memory(&size);
    return int64_value((int64_t)size);
}

static Value process_memory_usage(Context *cx, const Args *args) {
    Object *usage = object_new(cx);
    TRY(put(cx, usage, ATOM(rss), process_rss(cx, args)));
    TRY(put(cx, usage, ATOM(heapTotal), int64_value((int64_t)cx->heap.used_count * BLOCK_SIZE)));
    TRY(put(cx, usage, ATOM(heapUsed), int64_value((int64_t)(cx->heap.marked + cx->heap.allocated))));
    TRY(put(cx, usage, ATOM(external), int64_value((int64_t)cx->heap.external)));
    TRY(put(cx, usage, ATOM(arrayBuffers), int64_value((int64_t)cx->heap.external)));
    return cell_value(usage);
}

static Value function_with_method(Context *cx, const char *name, Native entry, const char *member, Native method) {
    Function *function = function_new(cx, entry, name, 0);
    Value value = cell_value(function_new(cx, method, member, 0));
    TRY(object_define_value(cx, &function->object, key_from_c(cx, member), value, PLAIN));
    return cell_value(function);
}

static Value make_hrtime(Context *cx, const PropertySpec *row) {
    return function_with_method(cx, row->name, process_hrtime, "bigint", process_hrtime_bigint);
}

static Value make_memory_usage(Context *cx, const PropertySpec *row) {
    return function_with_method(cx, row->name, process_memory_usage, "rss", process_rss);
}

/* An accessor, since a program that only replaces the handler needs the script that calls it. */
static Value process_get_fatal_handler(Context *cx, const Args *args) {
    return value_get(cx, TRY(script_load(cx, "modules/process/members")), ATOM(_fatalException));
}

static Value process_set_fatal_handler(Context *cx, const Args *args) {
    Object *script = as_object(TRY(script_load(cx, "modules/process/members")));
    TRY(object_define_value(cx, script, ATOM(_fatalException), arg(args, 0), PLAIN));
    return VALUE_UNDEFINED;
}

static Value make_pid(Context *cx, const PropertySpec *row) {
    return int_value(getpid());
}

static Value make_parent_pid(Context *cx, const PropertySpec *row) {
    return int_value(getppid());
}

static Value make_executable_path(Context *cx, const PropertySpec *row) {
    char path[PATH_MAX] = "";
    size_t size = sizeof path;
    uv_exepath(path, &size);
    return text_value(cx, path);
}

static Value make_argv0(Context *cx, const PropertySpec *row) {
    return text_value(cx, host_of(cx)->argument_count ? host_of(cx)->arguments[0] : "bide");
}

static Value append_arguments(Context *cx, Array *list, int from, int to) {
    for (int i = from; i < to; i++) TRY(array_push(cx, list, TRY(text_value(cx, host_of(cx)->arguments[i]))));
    return cell_value(list);
}

static Value make_argv(Context *cx, const PropertySpec *row) {
    Host *host = host_of(cx);
    Array *list = TRY(array_from(cx, VALUES(TRY(make_executable_path(cx, row)))));
    TRY(append_arguments(cx, list, host->script_index, host->argument_count));
    if (host_slot(cx, SLOT_MAIN_URL) && list->length > 1) {
        const char *script = TRY(path_absolute(cx, host->arguments[host->script_index]));
        store(cx, list, &list->items[1], TRY(text_value(cx, script)));
    }
    return cell_value(list);
}

static Value make_engine_arguments(Context *cx, const PropertySpec *row) {
    Host *host = host_of(cx);
    int end = host->script_index;
    return append_arguments(cx, array_new(cx, 0), 1,
                            end > 1 && !strcmp(host->arguments[end - 1], "--") ? end - 1 : end);
}

static Value make_versions(Context *cx, const PropertySpec *row) {
    Object *versions = object_new(cx);
    TRY(put(cx, versions, ATOM(node), text_value(cx, NODE_VERSION)));
    TRY(put(cx, versions, ATOM(bide), text_value(cx, BIDE_VERSION)));
    TRY(put(cx, versions, ATOM(uv), text_value(cx, uv_version_string())));
    TRY(put(cx, versions, ATOM(openssl), text_value(cx, OPENSSL_VERSION_STR)));
    return cell_value(versions);
}

static Value process_main_module(Context *cx, const Args *args) {
    return hole_to_undefined(host_slot(cx, SLOT_MAIN_MODULE));
}

static Value process_get_builtin_module(Context *cx, const Args *args) {
    const char *name = TRY(require_text(cx, arg(args, 0), "id"));
    return is_builtin_module(name) ? builtin_module_load(cx, name) : VALUE_UNDEFINED;
}

static Value get_members_export(Context *cx, const Args *args) {
    return scripted_property_load(cx, args, "modules/process/members");
}

static Value get_stdio_export(Context *cx, const Args *args) {
    return scripted_property_load(cx, args, "modules/process/stdio");
}

static const PropertySpec process_properties[] = {
    STRING_PROPERTY("title", "bide", PLAIN),
    STRING_PROPERTY("version", "v" NODE_VERSION, ENUMERABLE | CONFIGURABLE),
    LAZY_PROPERTY("versions", make_versions, ENUMERABLE | CONFIGURABLE),
    STRING_PROPERTY("arch", ARCHITECTURE, ENUMERABLE | CONFIGURABLE),
    STRING_PROPERTY("platform", "linux", ENUMERABLE | CONFIGURABLE),
    LAZY_PROPERTY("env", environment_new, PLAIN),
    LAZY_PROPERTY("argv", make_argv, PLAIN),
    LAZY_PROPERTY("argv0", make_argv0, ENUMERABLE),
    LAZY_PROPERTY("execArgv", make_engine_arguments, PLAIN),
    LAZY_PROPERTY("execPath", make_executable_path, PLAIN),
    LAZY_PROPERTY("pid", make_pid, PLAIN),
    LAZY_PROPERTY("ppid", make_parent_pid, PLAIN),
    LAZY_PROPERTY("hrtime", make_hrtime, PLAIN),
    LAZY_PROPERTY("memoryUsage", make_memory_usage, PLAIN),
    GETTER_SETTER("exitCode", process_get_exit_code, process_set_exit_code),
    GETTER_SETTER("_exiting", process_is_exiting, process_set_exiting),
    GETTER("mainModule", process_main_module),
    METHOD_WITH("nextTick", host_next_tick, 1, PLAIN),
    METHOD_WITH("exit", process_exit, 1, PLAIN),
    METHOD_WITH("reallyExit", process_really_exit, 1, PLAIN),
    METHOD_WITH("cwd", process_cwd, 0, PLAIN),
    METHOD_WITH("chdir", process_chdir, 1, PLAIN),
    METHOD_WITH("getgroups", credentials_get_groups, 0, PLAIN),
    METHOD_WITH("setgroups", credentials_set_groups, 1, PLAIN),
    METHOD_WITH("initgroups", credentials_init_groups, 2, PLAIN),
    METHOD_WITH("uptime", process_uptime, 0, PLAIN),
    METHOD_WITH("getBuiltinModule", process_get_builtin_module, 1, PLAIN),
    {"getuid", SPEC_METHOD, PLAIN, 0, ID_USER, .native = credentials_get},
    {"geteuid", SPEC_METHOD, PLAIN, 0, ID_EFFECTIVE_USER, .native = credentials_get},
    {"getgid", SPEC_METHOD, PLAIN, 0, ID_GROUP, .native = credentials_get},
    {"getegid", SPEC_METHOD, PLAIN, 0, ID_EFFECTIVE_GROUP, .native = credentials_get},
    {"setuid", SPEC_METHOD, PLAIN, 1, ID_USER, .native = credentials_set},
    {"seteuid", SPEC_METHOD, PLAIN, 1, ID_EFFECTIVE_USER, .native = credentials_set},
    {"setgid", SPEC_METHOD, PLAIN, 1, ID_GROUP, .native = credentials_set},
    {"setegid", SPEC_METHOD, PLAIN, 1, ID_EFFECTIVE_GROUP, .native = credentials_set},
    SCRIPTED_PROPERTY("stdout", get_stdio_export, ENUMERABLE),
    SCRIPTED_PROPERTY("stderr", get_stdio_export, ENUMERABLE),
    SCRIPTED_PROPERTY("stdin", get_stdio_export, ENUMERABLE),
    SCRIPTED_PROPERTY("release", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("features", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("config", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("allowedNodeEnvironmentFlags", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("emitWarning", get_members_export, ENUMERABLE),
    GETTER_SETTER("_fatalException", process_get_fatal_handler, process_set_fatal_handler),
    SCRIPTED_PROPERTY("kill", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("abort", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("umask", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("cpuUsage", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("resourceUsage", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("availableMemory", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("getActiveResourcesInfo", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("loadEnvFile", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("binding", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("setUncaughtExceptionCaptureCallback", get_members_export, ENUMERABLE),
    SCRIPTED_PROPERTY("hasUncaughtExceptionCaptureCallback", get_members_export, ENUMERABLE),
    STRING_PROPERTY("@@toStringTag", "process", WRITABLE),
    {0},
};

/* Stands in for a method of EventEmitter until the script that makes `process` one has run. */
static Value emitter_method(Context *cx, const Args *args) {
    Value emitter = TRY(value_get(cx, TRY(script_load(cx, "modules/process/members")), ATOM(emitterPrototype)));
    Value method = TRY(value_get(cx, emitter, key_from_string(cx, as_string(args->callee->function_template->name))));
    return call(cx, method, args->receiver, args->values, args->count);
}

static const PropertySpec emitter_methods[] = {
    METHOD("on", emitter_method, 2),
    METHOD("once", emitter_method, 2),
    METHOD("off", emitter_method, 2),
    METHOD("emit", emitter_method, 1),
    METHOD("addListener", emitter_method, 2),
    METHOD("prependListener", emitter_method, 2),
    METHOD("prependOnceListener", emitter_method, 2),
    METHOD("removeListener", emitter_method, 2),
    METHOD("removeAllListeners", emitter_method, 1),
    METHOD("listeners", emitter_method, 1),
    METHOD("rawListeners", emitter_method, 1),
    METHOD("listenerCount", emitter_method, 2),
    METHOD("eventNames", emitter_method, 0),
    METHOD("setMaxListeners", emitter_method, 1),
    METHOD("getMaxListeners", emitter_method, 0),
    {0},
};

Object *process_object(Context *cx) {
    if (!host_slot(cx, SLOT_PROCESS)) {
        Object *prototype = object_new(cx);
        object_install(cx, prototype, emitter_methods);
        Object *process = object_create(cx, &plain_class, prototype);
        host_set_slot(cx, SLOT_PROCESS, cell_value(process));
        object_install(cx, process, process_properties);
    }
    return as_object(host_slot(cx, SLOT_PROCESS));
}

static Value make_object(Context *cx, const PropertySpec *row) {
    return cell_value(process_object(cx));
}

static Value send_signal(Context *cx, const Args *args) {
    return int_value(uv_kill(int_arg(args, 0), int_arg(args, 1)));
}

static Value swap_umask(Context *cx, const Args *args) {
    return int_value((int32_t)umask((mode_t)int_arg(args, 0)));
}

static Value microseconds(uv_timeval_t time) {
    return int64_value(time.tv_sec * 1000000 + time.tv_usec);
}

static Value resource_usage(Context *cx, const Args *args) {
    uv_rusage_t usage;
    int error = uv_getrusage(&usage);
    if (error) return throw_system_error(cx, error, "getrusage", NULL);
    Array *list = TRY(array_from(cx, VALUES(microseconds(usage.ru_utime), microseconds(usage.ru_stime))));
    const uint64_t counts[] = {usage.ru_maxrss, usage.ru_ixrss,    usage.ru_idrss,   usage.ru_isrss,   usage.ru_minflt,
                               usage.ru_majflt, usage.ru_nswap,    usage.ru_inblock, usage.ru_oublock, usage.ru_msgsnd,
                               usage.ru_msgrcv, usage.ru_nsignals, usage.ru_nvcsw,   usage.ru_nivcsw};
    for (size_t i = 0; i < COUNT_OF(counts); i++) TRY(array_push(cx, list, int64_value((int64_t)counts[i])));
    return cell_value(list);
}

const PropertySpec process_binding[] = {
    LAZY_PROPERTY("process", make_object, PLAIN),         METHOD("kill", send_signal, 2),
    METHOD("observeEnvironment", environment_observe, 2), METHOD("umask", swap_umask, 1),
    METHOD("resourceUsage", resource_usage, 0),           {0},
};

const ProcessHooks process_hooks = {process_has_listeners, process_before_exit, process_end, process_fail};
