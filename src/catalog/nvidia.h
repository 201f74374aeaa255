/* How the power sensors of NVIDIA's discrete GPUs respond, by generation. The windows and update
 * periods are those measured by Yang, Adamek and Armour (arXiv 2312.02741). */
#pragma once

#include <joulekit/trace.h>

typedef enum jk_nvidia_family {
    JK_NVIDIA_UNKNOWN,
    JK_NVIDIA_KEPLER, /* and Maxwell */
    JK_NVIDIA_PASCAL, /* and Volta */
    JK_NVIDIA_TURING,
    JK_NVIDIA_A100,
    JK_NVIDIA_AMPERE, /* the others, Ada and Blackwell */
    JK_NVIDIA_HOPPER,
} jk_nvidia_family;

typedef enum jk_nvidia_view {
    JK_NVIDIA_DEFAULT, /* power.draw: one of the next two, by family */
    JK_NVIDIA_INSTANT,
    JK_NVIDIA_AVERAGE,
    JK_NVIDIA_COUNTER,
} jk_nvidia_view;

/* `architecture` is NVML's number, or 0 to go by the name alone. */
jk_nvidia_family jk_nvidia_family_of(const char *name, unsigned architecture);

/* What the default reading is; JK_NVIDIA_DEFAULT if that is not known. `driver` may be NULL. */
jk_nvidia_view jk_nvidia_default_view(jk_nvidia_family family, const char *driver);

/* Fills in all that follows from being such a view of a GPU, the response included. */
void jk_nvidia_describe(jk_channel *channel, jk_nvidia_family family, jk_nvidia_view view);
