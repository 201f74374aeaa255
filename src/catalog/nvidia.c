#include "catalog/nvidia.h"

#include <fnmatch.h>

#include "base/array.h"
#include "base/text.h"

/* The first match decides, so workstation cards come before the GeForce numbers that they echo. */
static const struct {
    const char *pattern;
    jk_nvidia_family family;
} models[] = {
    {"*RTX A[0-9]*", JK_NVIDIA_AMPERE},       {"* Ada*", JK_NVIDIA_AMPERE},
    {"*RTX PRO *", JK_NVIDIA_AMPERE},         {"*Quadro RTX*", JK_NVIDIA_TURING},
    {"*TITAN RTX*", JK_NVIDIA_TURING},        {"*RTX [345]0[5-9]0*", JK_NVIDIA_AMPERE},
    {"*RTX 20[678]0*", JK_NVIDIA_TURING},     {"*GTX 16[0-9]0*", JK_NVIDIA_TURING},
    {"*GTX 10[0-9]0*", JK_NVIDIA_PASCAL},     {"*GTX [679][0-9]0*", JK_NVIDIA_KEPLER},
    {"*TITAN V*", JK_NVIDIA_PASCAL},          {"*TITAN Xp*", JK_NVIDIA_PASCAL},
    {"*TITAN X (Pascal)*", JK_NVIDIA_PASCAL}, {"*GTX TITAN*", JK_NVIDIA_KEPLER},
    {"* A[18]00[- ]*", JK_NVIDIA_A100},       {"* A30[X ]*", JK_NVIDIA_A100},
    {"* H[128]00[- ]*", JK_NVIDIA_HOPPER},    {"* H20[- ]*", JK_NVIDIA_HOPPER},
    {"* GH200*", JK_NVIDIA_HOPPER},           {"* A[0-9]*", JK_NVIDIA_AMPERE},
    {"* L[24]*", JK_NVIDIA_AMPERE},           {"* B[123]00*", JK_NVIDIA_AMPERE},
    {"* GB[23]00*", JK_NVIDIA_AMPERE},        {"* T[0-9]*", JK_NVIDIA_TURING},
    {"* [PV][0-9]*", JK_NVIDIA_PASCAL},       {"* G[PV]100*", JK_NVIDIA_PASCAL},
    {"* [KM][0-9]*", JK_NVIDIA_KEPLER},
};

static jk_nvidia_family family_by_name(const char *name)
{
    char padded[128];
    jk_format(padded, sizeof padded, " %s ", name ? name : "");
    for (size_t i = 0; i < JK_LENGTH(models); i++)
        if (fnmatch(models[i].pattern, padded, FNM_CASEFOLD) == 0)
            return models[i].family;
    return JK_NVIDIA_UNKNOWN;
}

jk_nvidia_family jk_nvidia_family_of(const char *name, unsigned architecture)
{
    static const jk_nvidia_family by_architecture[] = {
        [2] = JK_NVIDIA_KEPLER, JK_NVIDIA_KEPLER, JK_NVIDIA_PASCAL,
        JK_NVIDIA_PASCAL,       JK_NVIDIA_TURING, JK_NVIDIA_AMPERE,
        JK_NVIDIA_AMPERE,       JK_NVIDIA_HOPPER, JK_NVIDIA_AMPERE};
    jk_nvidia_family named = family_by_name(name);
    /* The A100 shares its architecture with cards whose sensors are quite different. */
    if (named == JK_NVIDIA_A100 || architecture < 2 || architecture >= JK_LENGTH(by_architecture))
        return named;
    return by_architecture[architecture];
}

jk_nvidia_view jk_nvidia_default_view(jk_nvidia_family family, const char *driver)
{
    if (family == JK_NVIDIA_UNKNOWN)
        return JK_NVIDIA_DEFAULT;
    if (family == JK_NVIDIA_AMPERE && driver && jk_text_starts(driver, "530."))
        return JK_NVIDIA_INSTANT;
    return family >= JK_NVIDIA_AMPERE ? JK_NVIDIA_AVERAGE : JK_NVIDIA_INSTANT;
}

typedef struct known_response {
    const char *spec;
    double stdev_s;
} known_response;

static known_response response_of(jk_nvidia_family family, jk_nvidia_view view)
{
    static const known_response instant[] = {
        [JK_NVIDIA_UNKNOWN] = {"boxcar:100ms@100ms", 0.02},
        /* These rise like a capacitor, at a rate that differs widely from card to card. */
        [JK_NVIDIA_KEPLER] = {NULL, 0},
        [JK_NVIDIA_PASCAL] = {"boxcar:10ms@20ms", 0.003},
        [JK_NVIDIA_TURING] = {"boxcar:100ms@100ms", 0.02},
        [JK_NVIDIA_A100] = {"boxcar:25ms@100ms", 0.005},
        [JK_NVIDIA_AMPERE] = {"boxcar:100ms@100ms", 0.02},
        [JK_NVIDIA_HOPPER] = {"boxcar:25ms@100ms", 0.005},
    };
    if (view == JK_NVIDIA_INSTANT)
        return instant[family];
    if (view == JK_NVIDIA_AVERAGE) /* the "1 s" average measures 1.02 to 1.09 s */
        return (known_response){"boxcar:1.08s@100ms", 0.03};
    return (known_response){view == JK_NVIDIA_COUNTER ? "none@100ms" : NULL, 0};
}

void jk_nvidia_describe(jk_channel *channel, jk_nvidia_family family, jk_nvidia_view view)
{
    known_response response = response_of(family, view);
    channel->quantity = view == JK_NVIDIA_COUNTER ? JK_QUANTITY_ENERGY : JK_QUANTITY_POWER;
    channel->kind = view == JK_NVIDIA_COUNTER ? JK_KIND_CUMULATIVE : JK_KIND_INSTANT;
    channel->role = JK_ROLE_GPU;
    channel->counting = JK_COUNTING_PART;
    channel->tolerance_pct = 5;
    channel->response = response.spec;
    /* An unknown response may be the 1 s average. */
    channel->response_stdev_s = response.spec ? response.stdev_s : 0.6;
    channel->delay_stdev_s = response.spec ? 0.01 : 0;
}
