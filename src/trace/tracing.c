#include "trace/tracing.h"

#include <math.h>
#include <stdlib.h>

#include "marks/ring.h"
#include "marks/tracing.h"

typedef struct jk_traced_kernel {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t word;
    uint32_t process;
    uint32_t tracer;
} kernel;

static uint64_t key_of(uint32_t process, uint64_t number)
{
    return (uint64_t)process << 32 | (number & UINT32_MAX);
}

static const char *text_at(const jk_tracing *tracing, const jk_map *map, uint64_t key)
{
    size_t place = jk_map_get(map, key);
    return place == JK_NO_INDEX ? NULL : tracing->texts.items[place];
}

static void set_text(jk_tracing *tracing, jk_trace *trace, jk_map *map, uint64_t key,
                     const char *text)
{
    trace->failed |=
        !JK_PUSH(tracing->texts, text) || !jk_map_set(map, key, tracing->texts.count - 1);
}

/* Process ids come round again, and so does a process's own after exec. */
static uint32_t tracer_of(jk_tracing *tracing, jk_trace *trace, uint32_t process, bool starts)
{
    if (starts)
        trace->failed |= !jk_map_set(&tracing->tracers, process, ++tracing->started);
    return (uint32_t)jk_map_get(&tracing->tracers, process);
}

static void add_name(jk_tracing *tracing, jk_trace *trace, uint64_t key, const char *part)
{
    const char *before = text_at(tracing, &tracing->names, key);
    if (!before || strlen(before) < JK_LONGEST_KERNEL_NAME)
        set_text(tracing, trace, &tracing->names, key,
                 jk_names_format(&trace->names, "%s%s", before ? before : "", part));
}

bool jk_tracing_add(jk_tracing *tracing, jk_trace *trace, const uint64_t *record, const char *name)
{
    unsigned type = record[JK_WORD_HEADING] & 0xff;
    if (type < JK_MARK_KERNEL || type > JK_MARK_WARNING)
        return false;
    uint32_t process = (uint32_t)(record[JK_WORD_HEADING] >> 32);
    uint64_t word = record[JK_WORD_REGION];
    uint32_t tracer =
        tracer_of(tracing, trace, process, type == JK_MARK_TRACER && word == JK_TRACER_STARTED);
    int64_t time_ns = (int64_t)record[JK_WORD_TIME];
    double amount = 0;
    memcpy(&amount, &record[JK_WORD_AMOUNT], sizeof amount);
    if (type == JK_MARK_KERNEL && amount < (double)(JK_TIME_LIMIT_NS - time_ns) / 2)
        JK_TRACE_PUSH(trace, tracing->kernels,
                      (kernel){time_ns, time_ns + (int64_t)amount, word, process, tracer});
    else if (type == JK_MARK_KERNEL_NAME)
        add_name(tracing, trace, key_of(tracer, word), name);
    else if (type == JK_MARK_GPU)
        set_text(tracing, trace, &tracing->gpus, key_of(tracer, word), name);
    else if (type == JK_MARK_DROPPED)
        tracing->dropped = fmin(tracing->dropped + amount, 1e15);
    else if (type == JK_MARK_WARNING)
        jk_trace_warn(trace, "%s", name);
    tracing->explained |= type == JK_MARK_WARNING;
    tracing->kernels_asked |= type == JK_MARK_TRACER && word == JK_KERNELS_ASKED;
    tracing->frames_asked |= type == JK_MARK_TRACER && word == JK_FRAMES_ASKED;
    tracing->flushed += type == JK_MARK_TRACER && word == JK_TRACER_FLUSHED;
    return true;
}

static void add_kernel(const jk_tracing *tracing, jk_trace *trace, const kernel *one)
{
    uint64_t number = one->word >> JK_KERNEL_FIELD_BITS & JK_KERNEL_FIELD_MASK;
    unsigned device = (unsigned)(one->word >> 2 * JK_KERNEL_FIELD_BITS);
    const char *name = text_at(tracing, &tracing->names, key_of(one->tracer, number));
    const char *gpu = text_at(tracing, &tracing->gpus, key_of(one->tracer, device));
    JK_TRACE_PUSH(trace, trace->regions,
                  (jk_trace_region){
                      .name = name ? name : jk_names_keep(&trace->names, "[kernel]"),
                      .gpu = gpu ? gpu : jk_names_format(&trace->names, "CUDA device %u", device),
                      .start_ns = one->start_ns,
                      .end_ns = one->end_ns,
                      .process = one->process,
                      .thread = one->word & JK_KERNEL_FIELD_MASK});
}

static void warn_about(const jk_tracing *tracing, jk_trace *trace, bool has_frames)
{
    if (tracing->kernels_asked && !tracing->started && !tracing->explained)
        jk_trace_warn(
            trace,
            "no kernels were traced, because the command never started CUDA; it needs an NVIDIA "
            "driver, and has to keep CUDA_INJECTION64_PATH in its environment");
    else if (tracing->started && !tracing->kernels.count)
        jk_trace_warn(trace, "CUPTI reported no CUDA kernel or copy");
    if (tracing->flushed < tracing->started)
        jk_trace_warn(
            trace,
            "%zu CUDA process(es) were killed, left by _exit or outlived the run, so their last "
            "kernels, of 0.25 s or so, may be missing",
            tracing->started - tracing->flushed);
    if (tracing->dropped > 0)
        jk_trace_warn(trace, "CUPTI dropped %.0f record(s), or their work had not finished at exit",
                      tracing->dropped);
    trace->lost_marks += (uint64_t)tracing->dropped;
    if (tracing->frames_asked && !has_frames)
        jk_trace_warn(trace, "there are no frames, because the command did not swap GLX or EGL "
                             "buffers twice; a program that "
                             "uses Vulkan, or is static or set-uid, has to call jk_frame itself");
}

void jk_tracing_finish(jk_tracing *tracing, jk_trace *trace, bool has_frames)
{
    size_t first = trace->regions.count;
    for (size_t i = 0; i < tracing->kernels.count; i++)
        add_kernel(tracing, trace, &tracing->kernels.items[i]);
    jk_trace_group_kernels(trace, first);
    warn_about(tracing, trace, has_frames);
    free(tracing->kernels.items);
    free((void *)tracing->texts.items);
    jk_map_free(&tracing->tracers);
    jk_map_free(&tracing->names);
    jk_map_free(&tracing->gpus);
    *tracing = (jk_tracing){0};
}
