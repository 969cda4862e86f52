/* builtins/call_site.c: the methods of the call sites that Error.prepareStackTrace receives. */
#include "runtime/interpreter/call_site.h"

#include "runtime/object/intrinsics.h"

/* clang-format off */
#define CALL_SITE_METHODS(X) \
    X(getColumnNumber) X(getEnclosingColumnNumber) X(getEnclosingLineNumber) X(getEvalOrigin) X(getFileName) \
    X(getFunction) X(getFunctionName) X(getLineNumber) X(getMethodName) X(getPosition) X(getPromiseIndex) \
    X(getScriptNameOrSourceURL) X(getThis) X(getTypeName) X(isAsync) X(isConstructor) X(isEval) X(isNative) \
    X(isPromiseAll) X(isToplevel) X(toString)
/* clang-format on */

#define AS_ID(name) SITE_##name,
typedef enum : uint8_t { CALL_SITE_METHODS(AS_ID) } CallSiteMethod;

static Value get_call_site_field(Context *cx, const Args *args) {
    const CallSiteObject *site = as_instance(args->receiver, &call_site_class);
    if (!site)
        return throw_type_error(cx, "CallSite method %V expects CallSite as receiver",
                                args->callee->function_template->name);
    const TraceEntry *entry = &site->entry;
    const FunctionInfo *info = entry->code->info;
    Source *source = entry->code->source;
    StringBuilder builder = {.cx = cx};
    switch ((CallSiteMethod)callee_variant(args)) {
    case SITE_getFileName: return source->is_eval ? VALUE_UNDEFINED : source->name;
    case SITE_getScriptNameOrSourceURL: return call_site_get_source_url(cx, source);
    case SITE_getLineNumber: return int64_value(source_locate(cx, source, trace_source_offset(entry)).line);
    case SITE_getColumnNumber: return int64_value(source_locate(cx, source, trace_source_offset(entry)).column);
    case SITE_getEnclosingLineNumber: return int64_value(source_locate(cx, source, info->start).line);
    case SITE_getEnclosingColumnNumber: return int64_value(source_locate(cx, source, info->start).column);
    case SITE_getPosition: return int64_value(trace_source_offset(entry));
    case SITE_getFunctionName: return call_site_get_function_name(cx, entry);
    case SITE_getMethodName: return call_site_get_method_name(cx, entry);
    case SITE_getTypeName: return call_site_get_type_name(cx, entry);
    case SITE_getFunction:
        return info->is_strict || info->is_top_level ? VALUE_UNDEFINED : hole_to_undefined(entry->callee);
    case SITE_getThis:
        if (info->is_strict || !entry->receiver) return VALUE_UNDEFINED;
        return is_nullish(entry->receiver) ? cell_value(cx->realm->global) : entry->receiver;
    case SITE_isToplevel: return boolean_value(!entry->is_construct && !call_site_is_method(cx, entry));
    case SITE_isEval: return boolean_value(source->is_eval);
    case SITE_isConstructor: return boolean_value(entry->is_construct);
    case SITE_isAsync: return boolean_value(entry->is_async);
    /* Builtins have no frames. */
    case SITE_isNative:
    case SITE_isPromiseAll: return VALUE_FALSE;
    case SITE_getPromiseIndex: return VALUE_NULL;
    case SITE_getEvalOrigin:
        if (!source->is_eval) return VALUE_UNDEFINED;
        call_site_append_eval_origin(&builder, source);
        break;
    case SITE_toString: call_site_describe(&builder, entry); break;
    }
    return cell_value(builder_finish(&builder));
}

#define AS_METHOD(name) METHOD_VARIANT(#name, get_call_site_field, 0, SITE_##name),
static const PropertySpec call_site_properties[] = {CALL_SITE_METHODS(AS_METHOD){0}};

const IntrinsicSpec CallSitePrototype_intrinsic = {.properties = call_site_properties};
