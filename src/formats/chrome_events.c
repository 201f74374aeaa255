#include "formats/chrome_events.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/error.h"
#include "formats/exported.h"

enum {
    CHUNK = 1 << 20,
    LONGEST_TOKEN_MIB = 32 /* the parser goes over a string again with each chunk of it */
};

static const char *const keys[JK_CHROME_MEMBERS] = {"ph",
                                                    "name",
                                                    "cat",
                                                    "ts",
                                                    "dur",
                                                    "pid",
                                                    "tid",
                                                    "id",
                                                    "scope",
                                                    "baseTimeNanoseconds",
                                                    JK_EXPORT_ZERO_KEY};

typedef struct parser {
    jk_chrome_reader *reader;
    size_t depth;
    size_t list_depth; /* within the list of events; else 0 */
    bool list_follows;
    bool had_list;
    bool in_id2;
    bool local_id;
    jk_chrome_member member; /* whose value follows; JK_CHROME_MEMBERS for any other */
    JK_ARRAY(char) texts[JK_CHROME_MEMBERS];
    size_t line;
    size_t chunks_in_token;
    bool failed;
} parser;

static bool is(const unsigned char *key, size_t length, const char *word)
{
    return length && *key == (unsigned char)*word && strlen(word) == length &&
           memcmp(key, word, length) == 0;
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    parser *state = context;
    state->chunks_in_token = 0;
    bool of_event = state->list_depth && state->depth == state->list_depth + 1;
    bool of_file = !state->list_depth && state->depth == 1;
    state->list_follows = of_file && is(key, length, "traceEvents");
    state->member = JK_CHROME_MEMBERS;
    if (state->in_id2 && state->depth == state->list_depth + 2) {
        state->member = JK_CHROME_ID;
        state->local_id = is(key, length, "local");
    }
    if (!of_event && !of_file)
        return true;
    state->in_id2 = of_event && is(key, length, "id2");
    for (jk_chrome_member member = of_event ? 0 : JK_CHROME_BASE_TIME;
         member < (of_event ? JK_CHROME_BASE_TIME : JK_CHROME_MEMBERS); member++)
        if (is(key, length, keys[member]))
            state->member = member;
    return true;
}

static int on_number(void *context, const char *text, size_t length)
{
    parser *state = context;
    jk_chrome_member member = state->member;
    state->member = JK_CHROME_MEMBERS;
    state->chunks_in_token = 0;
    if (member == JK_CHROME_MEMBERS)
        return true;
    if (!JK_RESERVE(state->texts[member], length + 1)) {
        state->failed = true;
        return false;
    }
    memcpy(state->texts[member].items, text, length);
    state->texts[member].items[length] = '\0';
    state->texts[member].count = length;
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_number(context, (const char *)text, length);
}

static bool hand_over(parser *state)
{
    jk_chrome_event event = {.local_id = state->local_id};
    for (size_t i = 0; i < JK_CHROME_MEMBERS; i++) {
        event.members[i] = state->texts[i].count ? state->texts[i].items : "";
        if (i < JK_CHROME_BASE_TIME)
            state->texts[i].count = 0;
    }
    state->local_id = state->in_id2 = false;
    state->failed = !state->reader->take(state->reader->context, &event);
    return !state->failed;
}

static int on_object(void *context)
{
    parser *state = context;
    state->member = JK_CHROME_MEMBERS;
    state->list_follows = false;
    return ++state->depth <= JK_DEEPEST_JSON;
}

static int on_array(void *context)
{
    parser *state = context;
    if (state->depth == 0 || state->list_follows) {
        state->list_depth = state->depth + 1;
        state->had_list = true;
    }
    return on_object(state);
}

static int on_object_end(void *context)
{
    parser *state = context;
    state->member = JK_CHROME_MEMBERS;
    return --state->depth != state->list_depth || !state->list_depth || hand_over(state);
}

static int on_array_end(void *context)
{
    parser *state = context;
    if (state->depth-- == state->list_depth)
        state->list_depth = 0;
    return true;
}

static void count_lines(parser *state, const char *text, size_t size)
{
    for (const char *end = text + size; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        state->line++;
}

static jk_status explain(parser *state, yajl_handle handle, const char *name, jk_error **error)
{
    if (state->failed)
        return jk_fail_memory(error);
    if (state->depth > JK_DEEPEST_JSON)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s:%zu: the JSON is nested more than %d levels deep", name, state->line,
                       JK_DEEPEST_JSON);
    char *fault = (char *)yajl_get_error(handle, false, NULL, 0);
    jk_error_set(error, JK_ERROR_INPUT, NULL, "%s:%zu: it is not valid JSON: %.*s", name,
                 state->line, fault ? (int)strcspn(fault, "\n") : 0, fault ? fault : "");
    yajl_free_error(handle, (unsigned char *)fault);
    return JK_ERROR_INPUT;
}

/* A program that writes events as they come often leaves a comma after the last. */
static bool only_closes(const parser *state, const char *chunk, size_t at, size_t size)
{
    bool in_list = state->list_depth && state->depth == state->list_depth && !state->failed;
    return in_list && at && chunk[at - 1] == ']' && at + strspn(chunk + at, "} \t\r\n") == size;
}

static jk_status parse(parser *state, yajl_handle handle, jk_input *input, char *chunk,
                       jk_error **error)
{
    const char *name = jk_input_name(input);
    for (size_t got = CHUNK; got == CHUNK;) {
        JK_TRY(jk_input_read(input, chunk, CHUNK, &got, error));
        chunk[got] = '\0';
        bool valid = yajl_parse(handle, (unsigned char *)chunk, got) == yajl_status_ok;
        size_t used = valid ? got : yajl_get_bytes_consumed(handle);
        count_lines(state, chunk, used);
        if (!valid && got < CHUNK && only_closes(state, chunk, used, got))
            state->depth = 0;
        else if (!valid)
            return explain(state, handle, name, error);
        if (++state->chunks_in_token > LONGEST_TOKEN_MIB)
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s:%zu: a value is longer than %d MiB",
                           name, state->line, LONGEST_TOKEN_MIB);
    }
    if (!state->had_list)
        return jk_fail(error, JK_ERROR_INPUT, NULL,
                       "%s: it is JSON, but no Chrome trace: it has no list 'traceEvents'", name);
    /* The format lets a bare list go without its end. */
    state->reader->cut_off = state->depth > (state->list_depth == 1 ? 1U : 0U);
    for (size_t i = 0; i < JK_CHROME_BASE_TIME; i++)
        state->texts[i].count = 0;
    return hand_over(state) ? JK_OK : jk_fail_memory(error);
}

jk_status jk_chrome_read_events(jk_input *input, jk_chrome_reader *reader, jk_error **error)
{
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_array_end};
    parser state = {.reader = reader, .member = JK_CHROME_MEMBERS, .line = 1};
    yajl_handle handle = yajl_alloc(&callbacks, NULL, &state);
    char *chunk = malloc(CHUNK + 1);
    /* Names are made valid UTF-8 when they are kept. */
    jk_status status = handle && chunk && yajl_config(handle, yajl_dont_validate_strings, 1)
                           ? parse(&state, handle, input, chunk, error)
                           : jk_fail_memory(error);
    for (size_t i = 0; i < JK_CHROME_MEMBERS; i++)
        free(state.texts[i].items);
    free(chunk);
    if (handle)
        yajl_free(handle);
    return status;
}
