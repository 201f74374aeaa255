/* The events of a Chrome trace, one by one, without holding the file in memory. */
#pragma once

#include "base/array.h"
#include "table/input.h"

enum {
    JK_DEEPEST_JSON = 64
};

/* The members that regions need. */
typedef enum jk_chrome_member {
    JK_CHROME_PHASE,
    JK_CHROME_NAME,
    JK_CHROME_CATEGORY,
    JK_CHROME_TIME,
    JK_CHROME_DURATION,
    JK_CHROME_PROCESS,
    JK_CHROME_THREAD,
    JK_CHROME_ID, /* "id", or what is in "id2" */
    JK_CHROME_SCOPE,
    /* These two are the file's own, and may come after the events. */
    JK_CHROME_BASE_TIME,
    JK_CHROME_ZERO,
    JK_CHROME_MEMBERS
} jk_chrome_member;

/* Strings and numbers alike as text, so that no digit is lost; "" for what is absent. */
typedef struct jk_chrome_event {
    const char *members[JK_CHROME_MEMBERS];
    bool local_id; /* it holds within the process only */
} jk_chrome_event;

typedef struct jk_chrome_reader {
    /* False without memory. It is called once more at the end, with the file's own members only. */
    bool (*take)(void *context, const jk_chrome_event *event);
    void *context;
    bool cut_off; /* the file ended too soon */
} jk_chrome_reader;

JK_MUST_CHECK jk_status jk_chrome_read_events(jk_input *input, jk_chrome_reader *reader,
                                              jk_error **error);
