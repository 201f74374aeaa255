#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "marks/writer.h"
#include "tracer.h"

/* Returns how much of the name fitted. */
static size_t send_part(unsigned type, int64_t time_ns, uint64_t region, const char *name,
                        double amount)
{
    static _Atomic uint32_t process; /* a forked child cannot use CUDA, so this never changes */
    if (!process)
        process = (uint32_t)getpid();
    uint64_t record[JK_RECORD_WORDS];
    jk_record_fill(record, (jk_mark_type)type, process, region, name, amount);
    record[JK_WORD_TIME] = (uint64_t)time_ns;
    jk_marks_send_patiently(record);
    return record[JK_WORD_HEADING] >> 8 & 0xff;
}

void send_mark(unsigned type, int64_t time_ns, uint64_t region, const char *name, double amount)
{
    send_part(type, time_ns, region, name, amount);
}

void send_state(enum jk_tracer_state state)
{
    send_part(JK_MARK_TRACER, jk_now_ns(), state, NULL, 0);
}

void send_warning(const char *format, ...)
{
    char text[JK_NAME_MAX + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    send_part(JK_MARK_WARNING, jk_now_ns(), 0, text, 0);
}

/* NULL if it is no C++ name. The caller frees it. */
static char *demangle(const char *name)
{
    static char *(*demangler)(const char *, char *, size_t *, int *);
    if (strncmp(name, "_Z", 2) != 0)
        return NULL;
    void *library = demangler ? NULL : dlopen("libstdc++.so.6", RTLD_NOW | RTLD_LOCAL);
    if (library)
        *(void **)&demangler = dlsym(library, "__cxa_demangle");
    return demangler ? demangler(name, NULL, NULL, NULL) : NULL;
}

/* By content, since a module that is unloaded leaves its names' addresses to others. */
static uint64_t hash_of(const char *name)
{
    size_t length = strlen(name);
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, name + at, length - at < sizeof word ? length - at : sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash;
}

uint32_t number_name(const char *name)
{
    static jk_map numbers;
    static uint32_t count;
    uint64_t hash = hash_of(name);
    size_t known = jk_map_get(&numbers, hash);
    if (known != JK_NO_INDEX)
        return (uint32_t)known;
    uint32_t number = count++ & JK_KERNEL_FIELD_MASK;
    jk_map_set(&numbers, hash, number);
    char *plain = demangle(name);
    const char *text = plain ? plain : name;
    for (size_t sent = 0; text[sent] && sent < JK_LONGEST_KERNEL_NAME;)
        sent += send_part(JK_MARK_KERNEL_NAME, jk_now_ns(), number, text + sent, 0);
    free(plain);
    return number;
}
