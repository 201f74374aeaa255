#include "devices/settings/mend.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"

static void tell(const jk_mending *mending, const jk_journal_entry *entry, const char *outcome)
{
    if (mending->options.on_setting)
        mending->options.on_setting(entry->device, entry->name, outcome, mending->options.context);
}

static jk_status put_back(jk_mending *mending, const jk_journal_entry *entry, jk_error **error)
{
    if (!mending->has_knobs) {
        mending->has_knobs = true;
        JK_TRY(jk_knobs_find(&mending->knobs, NULL, error));
    }
    for (size_t i = 0; i < mending->knobs.all.count; i++) {
        const jk_knob *knob = &mending->knobs.all.items[i];
        if (strcmp(knob->setting.device, entry->device) == 0 &&
            strcmp(knob->setting.name, entry->name) == 0)
            return knob->ops->put_back(knob, &entry->was, error);
    }
    return jk_fail(error, JK_ERROR_SYSTEM,
                   "Try again once its driver is loaded, or use `joulekit restore --forget`.",
                   "%s: its %s cannot be put back, since the device is not there", entry->device,
                   entry->name);
}

static void claim(jk_mending *mending, const char *hardware, long pid, bool running)
{
    mending->names.failed |= !JK_PUSH(mending->claims, (jk_claim){hardware, pid, running});
}

/* Newest first, since two settings may share a file. */
static jk_status undo(jk_mending *mending, const jk_journal *journal,
                      const jk_journal_content *content, jk_error **error)
{
    jk_status status = JK_OK;
    for (size_t i = content->changes.count; i-- > 0;) {
        const jk_journal_entry *entry = &content->changes.items[i];
        jk_status one = put_back(mending, entry, mending->options.forget ? NULL : error);
        if (one == JK_OK || mending->options.forget) {
            tell(mending, entry, one == JK_OK ? "restored" : "forgotten");
            /* The line matters only if the journal stays, which a full disk is no reason for. */
            jk_status noted = jk_journal_settle(journal, entry->device, entry->name, NULL);
            (void)noted;
        } else {
            claim(mending, entry->hardware, content->pid, false);
            status = status == JK_OK ? one : status;
        }
    }
    return status;
}

static jk_status mend_one(jk_mending *mending, const char *path, jk_error **error)
{
    jk_journal journal;
    jk_journal_content content = {0};
    bool running = false;
    jk_status status = jk_journal_open(&journal, path, &running, error);
    bool usable = status == JK_OK && journal.descriptor >= 0;
    bool ours = usable && !running && !mending->options.dry_run;
    bool lenient = ours && mending->options.forget;
    jk_status reading =
        usable ? jk_journal_read(&journal, &mending->names, &content, lenient ? NULL : error)
               : JK_OK;
    status = lenient || status != JK_OK ? status : reading;
    if (status != JK_OK)
        claim(mending, NULL, content.pid, false);
    for (size_t i = 0; running && i < content.held.count; i++)
        claim(mending, content.held.items[i], content.pid, true);
    for (size_t i = 0; !ours && i < content.changes.count; i++)
        tell(mending, &content.changes.items[i], running ? "in use" : "left over");
    if (ours && status == JK_OK)
        status = undo(mending, &journal, &content, error);
    jk_journal_close(&journal, ours && status == JK_OK);
    jk_journal_content_free(&content);
    return status;
}

jk_status jk_mend(jk_mending *mending, const jk_journals *journals, jk_error **error)
{
    jk_status status = JK_OK;
    glob_t found = jk_journals_in(journals->path.text);
    for (size_t i = found.gl_pathc; i-- > 0;) {
        jk_status one = mend_one(mending, found.gl_pathv[i], error);
        status = status == JK_OK ? one : status;
    }
    globfree(&found);
    return status == JK_OK && mending->names.failed ? jk_fail_memory(error) : status;
}

void jk_mending_free(jk_mending *mending)
{
    jk_names_free(&mending->names);
    free(mending->claims.items);
    jk_knobs_close(&mending->knobs);
}

/* "Nothing to restore" would be wrong where root has left something. */
static jk_status check_roots(const jk_journals *own, jk_error **error)
{
    jk_path folder = jk_journals_of_root();
    glob_t found = jk_journals_in(folder.text);
    size_t count = strcmp(folder.text, own->path.text) == 0 ? 0 : found.gl_pathc;
    globfree(&found);
    return count == 0
               ? JK_OK
               : jk_fail(error, JK_ERROR_SYSTEM, "Run with sudo.",
                         "no permission to read root's journals of settings in %s", folder.text);
}

jk_status jk_restore(const jk_restore_options *options, jk_error **error)
{
    jk_mending mending = {0};
    jk_journals journals;
    JK_TRY(jk_sized_copy(&mending.options, sizeof mending.options, options, error));
    jk_status status = jk_journals_open(&journals, false, error);
    if (status == JK_OK)
        status = jk_mend(&mending, &journals, error);
    if (status == JK_OK)
        status = check_roots(&journals, error);
    jk_journals_close(&journals);
    jk_mending_free(&mending);
    return status;
}
