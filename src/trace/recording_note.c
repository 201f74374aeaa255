#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "trace/recording.h"

void jk_recording_add_note(jk_recording *recording, const char *key, const char *text)
{
    char valid[4096];
    jk_text_valid(valid, sizeof valid, text);
    json_t *note = key ? json_pack("{ss ss}", "key", key, "value", valid)
                       : json_pack("{ss}", "warning", valid);
    char *content = json_dumps(note, JSON_COMPACT);
    if (content)
        jk_recording_add_block(recording, JK_BLOCK_NOTE, content, strlen(content));
    else if (!recording->failure)
        recording->failure = ENOMEM;
    free(content);
    json_decref(note);
}
