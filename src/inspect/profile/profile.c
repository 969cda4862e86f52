#include "inspect/profile/profile.h"

#include "loop/file.h"
#include "runtime/interpreter/tier.h"
#include "runtime/interpreter/wasm_hooks.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { INTERVAL_NS = 500000, MAX_NODES = 1 << 20, MAX_SAMPLES = 1 << 24, MAX_FRAMES = 256 };
enum { NODE_ROOT, NODE_PROGRAM, NODE_IDLE, NODE_COLLECTOR, FIRST_FUNCTION_NODE };

/* A function, as called along one path from the root. Links are indices, and 0 for none. */
typedef struct CallNode {
    Code *code;
    uint32_t first_child, next_sibling, hit_count;
} CallNode;

typedef struct Sample {
    uint32_t node, microseconds; /* since the one before */
} Sample;

/* The handler cannot allocate, so this is one mapping, whose pages cost nothing until they are used. */
struct Profile {
    Inspector *inspector;
    int descriptor;
    timer_t timer;
    bool is_sampling;
    volatile bool is_collecting;
    int64_t start, latest; /* in microseconds */
    _Atomic uint32_t node_count, sample_count;
    CallNode nodes[MAX_NODES];
    Sample samples[MAX_SAMPLES];
};

static uint32_t child_node(Profile *profile, uint32_t parent, Code *code) {
    CallNode *nodes = profile->nodes;
    uint32_t child = nodes[parent].first_child;
    while (child && nodes[child].code != code) child = nodes[child].next_sibling;
    if (child) return child;
    if (profile->node_count == MAX_NODES) return parent;
    nodes[profile->node_count] = (CallNode){code, .next_sibling = nodes[parent].first_child};
    return nodes[parent].first_child = profile->node_count++;
}

static uint32_t running_node(Profile *profile, const void *signal_context) {
    if (profile->is_collecting) return NODE_COLLECTOR;
    Code *codes[MAX_FRAMES];
    size_t count = 0;
    FrameWalk walk = {.frame = profile->inspector->cx->frame};
    wasm_start_walk(&walk, signal_context);
    while (walk.frame && count < MAX_FRAMES) {
        const Frame *frame = walk.frame;
        bool is_wasm = is_wasm_frame(frame);
        if (!is_wasm || !wasm_step_frame(&walk)) walk.frame = frame->caller;
        if (is_wasm && walk.frame != frame) continue;
        Code *code = is_wasm                 ? walk.at.code
                     : is_interpreted(frame) ? frame->code
                                             : jit_frame_code((const CompiledFrame *)frame);
        /* A loop that entered machine code has its interpreted frame too, and recursion adds nothing to the picture. */
        if (!code->is_hidden && (!count || codes[count - 1] != code)) codes[count++] = code;
    }
    if (!count) return profile->inspector->host->loop->is_waiting ? NODE_IDLE : NODE_PROGRAM;
    uint32_t node = NODE_ROOT;
    while (count) node = child_node(profile, node, codes[--count]);
    return node;
}

static void take_sample(int signal_number, siginfo_t *info, void *interrupted) {
    Profile *profile = info->si_code == SI_TIMER ? info->si_value.sival_ptr : NULL;
    if (!profile || profile->sample_count == MAX_SAMPLES) return;
    int64_t now = (int64_t)(uv_hrtime() / 1000);
    uint32_t node = running_node(profile, interrupted);
    profile->nodes[node].hit_count++;
    profile->samples[profile->sample_count++] = (Sample){node, (uint32_t)(now - profile->latest)};
    profile->latest = now;
}

void profile_collecting(Profile *profile, bool is_over) {
    profile->is_collecting = !is_over;
}

void profile_trace(Heap *heap, const Profile *profile) {
    for (uint32_t i = FIRST_FUNCTION_NODE; i < profile->node_count; i++) heap_mark_cell(heap, profile->nodes[i].code);
}

int profile_start(Inspector *inspector, int descriptor) {
    Profile *profile =
        mmap(NULL, sizeof *profile, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (profile == MAP_FAILED) {
        close(descriptor);
        return -ENOMEM;
    }
    inspector->profile = profile;
    inspector->cx->options.is_profiled = true;
    profile->inspector = inspector;
    profile->descriptor = descriptor;
    profile->start = profile->latest = (int64_t)(uv_hrtime() / 1000);
    profile->node_count = FIRST_FUNCTION_NODE;
    profile->nodes[NODE_ROOT].first_child = NODE_PROGRAM;
    profile->nodes[NODE_PROGRAM].next_sibling = NODE_IDLE;
    profile->nodes[NODE_IDLE].next_sibling = NODE_COLLECTOR;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, .sigev_value.sival_ptr = profile};
    event._sigev_un._tid = gettid();
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    profile->is_sampling = timer_create(CLOCK_MONOTONIC, &event, &profile->timer) == 0;
    struct itimerspec period = {{0, INTERVAL_NS}, {0, INTERVAL_NS}};
    return profile->is_sampling && timer_settime(profile->timer, 0, &period, NULL) == 0 ? 0 : -errno;
}

static void stop_sampling(Profile *profile) {
    if (profile->is_sampling) timer_delete(profile->timer);
    profile->is_sampling = false;
}

static void append_call_frame(Profile *profile, Text *out, uint32_t index) {
    static const char *const fixed_names[] = {"(root)", "(program)", "(idle)", "(garbage collector)"};
    Context *cx = profile->inspector->cx;
    const Code *code = profile->nodes[index].code;
    Text name = {.memory = out->memory}, url = {.memory = out->memory};
    Location at = {0};
    uint32_t script = 0;
    text_append_chars(&name, code ? code_display_name(code) : chars_from_ascii(fixed_names[index]));
    if (code) {
        Chars path = string_chars(cx, as_string(code->source->name));
        if (path.length && chars_at(path, 0) == '/') text_append_string(&url, "file://");
        text_append_chars(&url, path);
        at = source_locate(cx, code->source, code->info->start);
        script = site_at(&profile->inspector->describer, code->source, 0).source;
    }
    text_append_string(out, "\"callFrame\":{\"functionName\":");
    text_append_json(out, text_string(&name), name.length);
    text_printf(out, ",\"scriptId\":\"%u\",\"url\":", script);
    text_append_json(out, text_string(&url), url.length);
    text_printf(out, ",\"lineNumber\":%d,\"columnNumber\":%d}", (int)at.line - 1, (int)at.column - 1);
    text_free(&name);
    text_free(&url);
}

int profile_finish(Profile *profile) {
    stop_sampling(profile);
    Text out = {.memory = &profile->inspector->cx->memory};
    for (uint32_t i = 0; i < profile->node_count; i++) {
        const CallNode *node = &profile->nodes[i];
        text_printf(&out, "%s{\"id\":%u,", i ? ",\n" : "{\"nodes\":[\n", i + 1);
        append_call_frame(profile, &out, i);
        text_printf(&out, ",\"hitCount\":%u,\"children\":[", node->hit_count);
        for (uint32_t child = node->first_child; child; child = profile->nodes[child].next_sibling) {
            text_printf(&out, child == node->first_child ? "%u" : ",%u", child + 1);
        }
        text_append_string(&out, "]}");
    }
    text_printf(&out, "],\n\"startTime\":%lld,\"endTime\":%lld,\n\"samples\":[", (long long)profile->start,
                (long long)(uv_hrtime() / 1000));
    for (uint32_t i = 0; i < profile->sample_count; i++)
        text_printf(&out, i ? ",%u" : "%u", profile->samples[i].node + 1);
    text_append_string(&out, "],\n\"timeDeltas\":[");
    for (uint32_t i = 0; i < profile->sample_count; i++)
        text_printf(&out, i ? ",%u" : "%u", profile->samples[i].microseconds);
    text_append_string(&out, "]}\n");
    int error = out.failed ? -ENOMEM : file_write_all(profile->descriptor, out.bytes, out.length);
    text_free(&out);
    return error;
}

void profile_free(Profile *profile) {
    if (!profile) return;
    stop_sampling(profile);
    close(profile->descriptor);
    munmap(profile, sizeof *profile);
}
