/* The frame hook. Preloaded into the measured program, it makes each GLX or EGL buffer swap a
 * frame. Programs also find those functions by name at run time, so the ways to do that are hooked
 * too. */
#include <dlfcn.h>
#include <joulekit/marks.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "marks/tracing.h"

#define EXPORTED __attribute__((visibility("default")))

typedef void (*function)(void);
typedef function (*finder)(const char *name);

enum hooked {
    GLX_SWAP,
    EGL_SWAP,
    EGL_SWAP_KHR,
    EGL_SWAP_EXT,
    GLX_FIND,
    GLX_FIND_ARB,
    EGL_FIND,
    HOOKED_COUNT
};

static const char *const names[HOOKED_COUNT] = {"glXSwapBuffers",
                                                "eglSwapBuffers",
                                                "eglSwapBuffersWithDamageKHR",
                                                "eglSwapBuffersWithDamageEXT",
                                                "glXGetProcAddress",
                                                "glXGetProcAddressARB",
                                                "eglGetProcAddress"};

static _Atomic(function) originals[HOOKED_COUNT];

/* ISO C has no cast between these two, though POSIX makes them the same. */
typedef union symbol {
    void *object;
    function code;
    void *(*dlsym)(void *, const char *);
} symbol;

static symbol real_dlsym(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
    static _Atomic(void *) found;
    for (size_t i = 0; !found && i < JK_LENGTH(versions); i++)
        found = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return (symbol){found};
}

static function find_in(void *library, const char *name)
{
    return (symbol){real_dlsym().dlsym(library, name)}.code;
}

/* The library may have been opened privately, where RTLD_NEXT does not look. */
static function original(enum hooked which)
{
    function found = atomic_load(&originals[which]);
    if (found)
        return found;
    found = find_in(RTLD_NEXT, names[which]);
    const char *soname = *names[which] == 'e' ? "libEGL.so.1" : "libGL.so.1";
    void *library = found ? NULL : dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
    found = library ? find_in(library, names[which]) : found;
    atomic_store(&originals[which], found);
    return found;
}

/* One swap may call another that is hooked too. */
static _Thread_local unsigned depth;

static void begin_swap(enum hooked find)
{
    static _Atomic(function) finish;
    const char *fence = depth++ ? NULL : getenv(JK_FENCE_VARIABLE);
    if (!fence || strcmp(fence, "1") != 0)
        return;
    if (!finish && original(find))
        finish = ((finder)original(find))("glFinish");
    if (finish)
        finish();
}

static void end_swap(void)
{
    static atomic_flag swapped = ATOMIC_FLAG_INIT;
    if (--depth)
        return;
    /* The first frame has no known start, and so no region, but it counts for the run. */
    if (!atomic_flag_test_and_set(&swapped))
        jk_work(JK_NO_REGION, "frame", 1);
    jk_frame("frame");
}

static void swap_glx(void *display, unsigned long drawable)
{
    void (*swap)(void *, unsigned long) = (void (*)(void *, unsigned long))original(GLX_SWAP);
    begin_swap(GLX_FIND_ARB);
    if (swap)
        swap(display, drawable);
    end_swap();
}

/* The plain swap ignores the last two arguments, as it may on x86-64 and aarch64. */
static unsigned swap_damage(enum hooked which, void *display, void *surface, const int *rectangles,
                            int count)
{
    typedef unsigned (*swapper)(void *, void *, const int *, int);
    swapper swap = (swapper)original(which);
    begin_swap(EGL_FIND);
    unsigned swapped = swap ? swap(display, surface, rectangles, count) : 0;
    end_swap();
    return swapped;
}

static unsigned swap_egl(void *display, void *surface)
{
    return swap_damage(EGL_SWAP, display, surface, NULL, 0);
}

static unsigned swap_khr(void *display, void *surface, const int *rectangles, int count)
{
    return swap_damage(EGL_SWAP_KHR, display, surface, rectangles, count);
}

static unsigned swap_ext(void *display, void *surface, const int *rectangles, int count)
{
    return swap_damage(EGL_SWAP_EXT, display, surface, rectangles, count);
}

static function find_glx(const char *name);
static function find_glx_arb(const char *name);
static function find_egl(const char *name);

static const function hooks[HOOKED_COUNT] = {
    (function)swap_glx, (function)swap_egl,     (function)swap_khr, (function)swap_ext,
    (function)find_glx, (function)find_glx_arb, (function)find_egl};

/* HOOKED_COUNT if it is none of ours. */
static enum hooked hooked_as(const char *name)
{
    enum hooked which = 0;
    while (which < HOOKED_COUNT && (!name || strcmp(name, names[which]) != 0))
        which++;
    return which;
}

/* What to give a program that has looked a function up. */
static function in_place_of(const char *name, function found)
{
    enum hooked which = hooked_as(name);
    if (which == HOOKED_COUNT || !found || found == hooks[which])
        return found;
    function unknown = NULL;
    atomic_compare_exchange_strong(&originals[which], &unknown, found);
    return hooks[which];
}

static function find_by(enum hooked which, const char *name)
{
    finder find = (finder)original(which);
    return find ? in_place_of(name, find(name)) : NULL;
}

static function find_glx(const char *name)
{
    return find_by(GLX_FIND, name);
}

static function find_glx_arb(const char *name)
{
    return find_by(GLX_FIND_ARB, name);
}

static function find_egl(const char *name)
{
    return find_by(EGL_FIND, name);
}

EXPORTED __typeof__(swap_glx) glXSwapBuffers __attribute__((alias("swap_glx")));
EXPORTED __typeof__(swap_egl) eglSwapBuffers __attribute__((alias("swap_egl")));
EXPORTED __typeof__(find_glx) glXGetProcAddress __attribute__((alias("find_glx")));
EXPORTED __typeof__(find_glx) glXGetProcAddressARB __attribute__((alias("find_glx_arb")));
EXPORTED __typeof__(find_egl) eglGetProcAddress __attribute__((alias("find_egl")));

/* The real dlsym looks at who called it, so calling it has to be a jump. The build sees to that.
 * RTLD_NEXT is how another overlay finds the original, which it must get. */
EXPORTED void *dlsym(void *restrict handle, const char *restrict name)
{
    enum hooked which = handle == RTLD_NEXT ? HOOKED_COUNT : hooked_as(name);
    if (which == HOOKED_COUNT)
        return real_dlsym().dlsym(handle, name);
    function found = find_in(handle, name);
    /* We export these ourselves, and must not make a program think that it has OpenGL. */
    if (found == hooks[which] && !original(which))
        return real_dlsym().dlsym(RTLD_NEXT, name); /* fails, with a message for dlerror */
    return (symbol){.code = in_place_of(name, found)}.object;
}
