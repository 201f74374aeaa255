/* A journal's lines. */
#include "devices/settings/journal.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

#define FORMAT "joulekit-journal"

enum {
    VERSION = 1,
    LONGEST_LINE = 2048
};

static jk_status cannot_write(const jk_journal *journal, int cause, jk_error **error)
{
    return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot write the journal of settings %s: %s",
                   journal->path.text, jk_errno_text(cause));
}

/* A line that was cut short counts for nothing, and must not spoil the next one. */
static bool drop_torn_line(int descriptor)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    off_t end = size;
    char last = 0;
    while (end > 0 && pread(descriptor, &last, 1, end - 1) == 1 && last != '\n')
        end--;
    return end == size || ftruncate(descriptor, end) == 0;
}

/* Takes the object. */
static jk_status add_line(const jk_journal *journal, json_t *object, jk_error **error)
{
    char line[LONGEST_LINE];
    size_t length = object ? json_dumpb(object, line, sizeof line - 1, 0) : 0;
    json_decref(object);
    if (length == 0 || length >= sizeof line)
        return jk_fail_memory(error);
    line[length++] = '\n';
    ssize_t written =
        drop_torn_line(journal->descriptor) ? write(journal->descriptor, line, length) : -1;
    return written == (ssize_t)length ? JK_OK
                                      : cannot_write(journal, written < 0 ? errno : ENOSPC, error);
}

jk_status jk_journal_begin(const jk_journal *journal, jk_error **error)
{
    return add_line(
        journal, json_pack("{s:s,s:i,s:i}", "format", FORMAT, "version", VERSION, "pid", getpid()),
        error);
}

jk_status jk_journal_hold(const jk_journal *journal, const char *hardware, jk_error **error)
{
    return add_line(journal, json_pack("{s:s,s:s}", "event", "hold", "hardware", hardware), error);
}

jk_status jk_journal_change(const jk_journal *journal, const jk_knob *knob, jk_error **error)
{
    return add_line(journal,
                    json_pack("{s:s,s:s,s:s,s:s,s:[s,s]}", "event", "change", "hardware",
                              knob->hardware, "device", knob->setting.device, "name",
                              knob->setting.name, "was", knob->found.parts[0],
                              knob->found.parts[1]),
                    error);
}

jk_status jk_journal_settle(const jk_journal *journal, const char *device, const char *name,
                            jk_error **error)
{
    return add_line(journal,
                    json_pack("{s:s,s:s,s:s}", "event", "settle", "device", device, "name", name),
                    error);
}

jk_status jk_journal_sync(const jk_journal *journal, jk_error **error)
{
    return fdatasync(journal->descriptor) == 0 ? JK_OK : cannot_write(journal, errno, error);
}

static bool read_change(json_t *line, jk_names *names, jk_journal_content *content)
{
    jk_journal_entry entry = {0};
    const char *was[2] = {NULL};
    if (json_unpack(line, "{s:s,s:s,s:s,s:[s,s]}", "hardware", &entry.hardware, "device",
                    &entry.device, "name", &entry.name, "was", &was[0], &was[1]) != 0)
        return false;
    entry.hardware = jk_names_keep(names, entry.hardware);
    entry.device = jk_names_keep(names, entry.device);
    entry.name = jk_names_keep(names, entry.name);
    for (size_t i = 0; i < JK_LENGTH(was); i++)
        jk_format(entry.was.parts[i], sizeof entry.was.parts[i], "%s", was[i]);
    return JK_PUSH(content->changes, entry);
}

static bool read_settling(json_t *line, jk_journal_content *content)
{
    const char *device = NULL;
    const char *name = NULL;
    if (json_unpack(line, "{s:s,s:s}", "device", &device, "name", &name) != 0)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < content->changes.count; i++) {
        jk_journal_entry entry = content->changes.items[i];
        if (strcmp(entry.device, device) != 0 || strcmp(entry.name, name) != 0)
            content->changes.items[kept++] = entry;
    }
    content->changes.count = kept;
    return true;
}

static bool read_event(json_t *line, jk_names *names, jk_journal_content *content)
{
    const char *event = json_string_value(json_object_get(line, "event"));
    const char *hardware = json_string_value(json_object_get(line, "hardware"));
    if (jk_text_equal(event, "change"))
        return read_change(line, names, content);
    if (jk_text_equal(event, "settle"))
        return read_settling(line, content);
    return jk_text_equal(event, "hold") && hardware &&
           JK_PUSH(content->held, jk_names_keep(names, hardware));
}

static jk_status read_line(const jk_journal *journal, json_t *line, size_t number, jk_names *names,
                           jk_journal_content *content, jk_error **error)
{
    const char *format = NULL;
    int version = 0;
    int pid = 0;
    bool head = number == 1 &&
                json_unpack(line, "{s:s,s:i,s?i}", "format", &format, "version", &version, "pid",
                            &pid) == 0 &&
                strcmp(format, FORMAT) == 0;
    if (head && version > VERSION)
        return jk_fail(error, JK_ERROR_INPUT, "Restore with the joulekit that wrote it.",
                       "%s: it has version %d, and this joulekit reads up to %d",
                       journal->path.text, version, VERSION);
    if (head)
        content->pid = pid;
    else if (number == 1 || !read_event(line, names, content))
        return jk_fail(error, JK_ERROR_INPUT,
                       "Mend the line, or drop the journal with `joulekit restore --forget`.",
                       "%s:%zu: the journal is damaged", journal->path.text, number);
    return JK_OK;
}

jk_status jk_journal_read(const jk_journal *journal, jk_names *names, jk_journal_content *content,
                          jk_error **error)
{
    struct stat file = {0};
    *content = (jk_journal_content){0};
    char *text = fstat(journal->descriptor, &file) == 0 ? malloc((size_t)file.st_size + 1) : NULL;
    ssize_t got = text ? pread(journal->descriptor, text, (size_t)file.st_size, 0) : -1;
    jk_status status = got >= 0 ? JK_OK
                                : jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot read %s: %s",
                                          journal->path.text, jk_errno_text(errno));
    /* A last line without its end was never synced, so its change was never made. */
    char *at = text;
    size_t number = 0;
    for (char *end; status == JK_OK && (end = memchr(at, '\n', (size_t)(text + got - at)));) {
        json_t *line = json_loadb(at, (size_t)(end - at), 0, NULL);
        status = read_line(journal, line, ++number, names, content, error);
        json_decref(line);
        at = end + 1;
    }
    free(text);
    return status == JK_OK && names->failed ? jk_fail_memory(error) : status;
}

void jk_journal_content_free(jk_journal_content *content)
{
    free(content->held.items);
    free(content->changes.items);
}
