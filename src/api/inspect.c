/* api/inspect.c: turning the inspector's tools on and off. */
#include "api/api.h"
#include "bide/tools.h"
#include "inspect/explain/execution_trace.h"
#include "inspect/pending.h"
#include "inspect/profile/profile.h"
#include "inspect/profile/timeline.h"

#include <errno.h>
#include <fcntl.h>

static bool check(Context *cx, int error, const char *what) {
    return !error || throw_error(cx, INTRINSIC_Error, "Cannot %s: %s", what, bide_strerror(error));
}

/* `*descriptor` is for the tool to close. */
static bool create_file(Inspector *inspector, ReportKind kind, const char *path, int *descriptor) {
    bide_output **output = &inspector->files[kind].output;
    int error = bide_output_new(path, 0666, output);
    if (!error && (*descriptor = fcntl(bide_output_descriptor(*output), F_DUPFD_CLOEXEC, 0)) < 0) error = -errno;
    return !error || throw_error(inspector->cx, INTRINSIC_Error, "Cannot write %s: %s", path, bide_strerror(error));
}

static bool start_tools(Inspector *inspector, const bide_inspect_options *options) {
    Context *cx = inspector->cx;
    int file = -1;
    if (options->trace_path)
        TRY(create_file(inspector, REPORT_TRACE, options->trace_path, &file) &&
            check(cx, timeline_start(inspector, file), "trace"));
    if (options->profile_path)
        TRY(create_file(inspector, REPORT_PROFILE, options->profile_path, &file) &&
            check(cx, profile_start(inspector, file), "profile"));
    if (options->report_pending) TRY(check(cx, pending_report_start(inspector, options->report_signal), "report"));
    if (options->explain != BIDE_EXPLAIN_NOTHING) {
        file = -1;
        if (options->explain == BIDE_EXPLAIN_PAGE) TRY(create_file(inspector, REPORT_PAGE, options->page_path, &file));
        ExecutionTraceFormat format = options->explain == BIDE_EXPLAIN_PAGE   ? EXECUTION_TRACE_PAGE
                                      : options->explain == BIDE_EXPLAIN_TEXT ? EXECUTION_TRACE_TEXT
                                                                              : EXECUTION_TRACE_ORDER;
        TRY(check(cx, execution_trace_start(inspector, format, file), "explain"));
    }
    if (inspector->timeline || inspector->report || inspector->trace) inspector_listen(inspector);
    return true;
}

bool bide_inspect_start(bide_runtime *runtime, const bide_inspect_options *options) {
    ENTER(runtime);
    if (cx->inspector) return throw_type_error(cx, "The runtime is being inspected already");
    Inspector *inspector = inspector_of(&runtime->host);
    if (!inspector) return throw_out_of_memory(cx);
    if (start_tools(inspector, options)) return true;
    inspector_free(inspector);
    return false;
}

bool bide_inspect_finish(bide_runtime *runtime) {
    ENTER(runtime);
    Inspector *inspector = cx->inspector;
    if (!inspector) return true;
    inspector_stop(inspector);
    static const char *const names[] = {[REPORT_TRACE] = "trace", [REPORT_PROFILE] = "profile", [REPORT_PAGE] = "page"};
    int errors[REPORT_COUNT] = {};
    if (inspector->profile) errors[REPORT_PROFILE] = profile_finish(inspector->profile);
    if (inspector->trace) errors[REPORT_PAGE] = execution_trace_finish(inspector->trace);
    if (inspector->timeline) errors[REPORT_TRACE] = timeline_finish(inspector->timeline);
    if (inspector->report) pending_report_print(inspector);
    const char *failed_name = nullptr, *reason = nullptr;
    for (int i = 0; i < REPORT_COUNT; i++) {
        const ReportFile *file = &inspector->files[i];
        if (file->output && !file->is_input && !errors[i]) errors[i] = bide_output_commit(file->output);
        if (!errors[i] && !file->is_input) continue;
        failed_name = names[i];
        reason = errors[i] ? bide_strerror(errors[i]) : "it would overwrite a file that the program loaded";
    }
    inspector_free(inspector);
    return !failed_name || throw_error(cx, INTRINSIC_Error, "Cannot write the %s: %s", failed_name, reason);
}
