/* The marks that the CUDA tracer and the frame hook add to those of jk_mark_type, and the variable
 * that steers the hook. docs/formats.md has their layout. */
#pragma once

#define JK_FENCE_VARIABLE "JOULEKIT_FENCE"

enum jk_tracing_mark {
    /* A kernel or a copy, whole. Region word: its GPU << 48 | its name's number << 24 | its stream.
     * Amount: its nanoseconds. */
    JK_MARK_KERNEL = 16,
    JK_MARK_KERNEL_NAME, /* region word: the number. A long name takes several, in order */
    JK_MARK_GPU,         /* region word: the GPU's number in that process. Name: its UUID */
    JK_MARK_TRACER,      /* region word: a jk_tracer_state */
    JK_MARK_DROPPED,     /* amount: records that the tracer knows to be lost */
    JK_MARK_WARNING,     /* name: the text */
    /* An NVTX range. As a begin and an end, but they match by process and serial number. */
    JK_MARK_RANGE_BEGIN,
    JK_MARK_RANGE_END,
};

enum jk_tracer_state {
    JK_KERNELS_ASKED, /* these two come from `run` */
    JK_FRAMES_ASKED,
    JK_TRACER_STARTED,
    JK_TRACER_FLUSHED,
};

enum {
    JK_KERNEL_FIELD_BITS = 24,
    JK_KERNEL_FIELD_MASK = (1 << JK_KERNEL_FIELD_BITS) - 1,
    JK_LONGEST_KERNEL_NAME = 4000
};
