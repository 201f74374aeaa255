/* Harnesses for the files of experiments. They are read and shown, and nothing in them is acted on.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "devices/instruments/scope_setup.h"
#include "devices/instruments/transport.h"
#include "devices/settings/journal.h"
#include "fuzz.h"

bool fuzz_scope_setup(const fuzz_input *input)
{
    jk_chain_setup setup;
    bool taken =
        fuzz_ok(jk_chain_setup_read(&setup, fuzz_file(0, *input->pieces).text, &fuzz_error));
    for (size_t i = 0; taken && i < setup.scope_count; i++)
        fuzz_ok(jk_link_parse(&(jk_link){0}, setup.scopes[i].resource, &fuzz_error));
    json_decref(setup.document);
    return taken;
}

bool fuzz_journal(const fuzz_input *input)
{
    jk_journal journal = {{"journal"}, fuzz_descriptor(0, *input->pieces)};
    jk_names names = {0};
    jk_journal_content content;
    bool taken = fuzz_ok(jk_journal_read(&journal, &names, &content, &fuzz_error));
    for (size_t i = 0; taken && i < content.changes.count; i++)
        FUZZ_REQUIRE(content.changes.items[i].device && content.changes.items[i].name);
    jk_journal_content_free(&content);
    jk_names_free(&names);
    return taken;
}

/* A first line must name this machine, so an input that begins with an event is given one. */
static fuzz_path progress_file(fuzz_piece piece)
{
    static const char event[] = "{\"event\"";
    struct utsname machine;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (piece.size > strlen(event) && memcmp(piece.bytes, event, strlen(event)) == 0 &&
        uname(&machine) == 0)
        fprintf(file,
                "{\"format\":\"joulekit-sweep-progress\",\"schema\":1,\"seed\":7,\"sweep\":{"
                "\"host\":\"%s\",\"command\":[\"true\",\"{n}\"],\"parameters\":[{\"name\":\"n\","
                "\"values\":[\"1\",\"2\",\"3\"]}],\"settings\":[],\"repeat\":1}}\n",
                machine.nodename);
    fwrite(piece.bytes, 1, piece.size, file);
    fclose(file);
    fuzz_path path = fuzz_file(0, (fuzz_piece){text, size});
    free(text);
    return path;
}

bool fuzz_progress(const fuzz_input *input)
{
    static const fuzz_form forms[] = {FUZZ_TEXT,  FUZZ_TEXT,  FUZZ_JSON,
                                      FUZZ_BYTES, FUZZ_BYTES, FUZZ_TEXT};
    fuzz_path path = progress_file(*input->pieces);
    jk_run_options run = {sizeof run, .command = (const char *[]){"true", "{n}", NULL}};
    jk_sweep_options options = {
        sizeof options,
        .run = &run,
        .parameters = (const char *[]){"n=1,2,3", NULL},
        .progress_file = path.text,
        .resume = true,
        .objective = FUZZ_CHOICE(input, "objective", "auto", "energy", "edp", "time"),
        .per = fuzz_option(input, "per"),
        .region = fuzz_option(input, "region"),
        .budget_w = fuzz_number(input, "budget")};
    jk_sweep *sweep = NULL;
    bool taken = fuzz_ok(jk_sweep_open(NULL, &options, &sweep, &fuzz_error));
    for (jk_sweep_format format = 0; taken && format < JK_LENGTH(forms); format++)
        fuzz_written(forms[format], jk_sweep_write(sweep, format, fuzz_stream(), &fuzz_error));
    jk_sweep_close(sweep);
    return taken;
}
