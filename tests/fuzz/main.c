/* `harnesses --harness=NAME FILE...` replays the files. Built with libFuzzer, it takes that one's
 * flags too. Without a harness it lists them. */
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "fuzz.h"

#define USES                                                                              \
    "use=page use=svg use=csv use=jk use=parquet use=timeline use=regions use=calibrate " \
    "use=compare use=diff use=training each=yes method=raw method=derivative method=fit " \
    "response=lag:415ms response=boxcar:1s@100ms+5ms from=1s to=10:00:02 resample=0.25 "  \
    "total=power channel=power pulses=sync,threshold=1V command=2 price=0.3 "
#define TEXT "decimal=, decimal=. encoding=UTF-16 encoding=LATIN1 "
#define LOGS                                                                               \
    "period=0.1 column=time=1:ms column=power=2 column=energy=3:5mWh column=voltage=2 "    \
    "column=current=3 column=pulse=2 format=csv format=nvidia-smi format=dmon format=pmt " \
    "format=perf format=turbostat format=hwinfo format=tegrastats format=power-gadget "    \
    "format=hmc8015 format=energibridge format=amd-smi format=gpu-z format=rs-scope "

static const fuzz_harness harnesses[] = {
    {"recording", fuzz_traces, USES},
    {"log", fuzz_traces, USES TEXT LOGS},
    {"export", fuzz_traces, USES TEXT},
    {"several-files", fuzz_traces, USES},
    {"regions", fuzz_regions, USES TEXT "offset=-1.5s offset=10:00:01"},
    {"profile", fuzz_profile, USES},
    {"rig", fuzz_rig, USES},
    {"ring", fuzz_ring, USES},
    {"bulk", fuzz_bulk,
     "decimal=, decimal=. period=0.1 times=3 times=300 times=20000 column=time=1:ms"},
    {"words", fuzz_words, ""},
    {"scope-setup", fuzz_scope_setup, ""},
    {"progress", fuzz_progress, "region=solve per=token budget=5 objective=edp objective=time"},
    {"journal", fuzz_journal, ""},
    {"model", fuzz_model, "adapt=yes"},
    {"training", fuzz_training,
     TEXT "kind=physical kind=unified kind=per-frequency form=SLR form=QMLR+I temperature=yes "
          "select=backward select=exhaustive select=pearson counts=per-cycle counts=per-row "
          "compare=yes use=cluster use=page column=power=2 counter=alu anchor=4e8 static=0.5"},
    {"profiler", fuzz_profiler, TEXT "rows=runs rows=regions rows=windows window=0.1"},
    {"network-table", fuzz_network_table,
     TEXT "method=auto method=loaded method=irene-plus method=unstructured method=irene "
          "method=flops use=page"},
    {"network-model", fuzz_network_model, "use=page steps=100"},
    {"meter", fuzz_meter, "log=none log=usb"},
    {"scope", fuzz_scope, ""},
    {"vxi11", fuzz_vxi11, ""},
    {"brickd", fuzz_brickd, "uid=Ab1 period=0.001"},
    {"powersensor3", fuzz_powersensor3, "period=0.00001"},
};

const fuzz_harness *fuzz_chosen;

static char scratch[] = "/tmp/joulekit-fuzz-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* The product finds no real sensor, profile or journal from here on. */
static void make_scratch(void)
{
    FUZZ_REQUIRE(mkdtemp(scratch) && atexit(remove_scratch) == 0);
    const char *const variables[] = {"HOME", "XDG_CONFIG_HOME", "JOULEKIT_SYSROOT", FUZZ_SCRATCH};
    for (size_t i = 0; i < JK_LENGTH(variables); i++)
        setenv(variables[i], scratch, true);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's own signature
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    static const char flag[] = "--harness=";
    const char *first = *count > 1 ? (*arguments)[1] : "";
    for (size_t i = 0; i < JK_LENGTH(harnesses); i++)
        if (jk_text_starts(first, flag) && strcmp(first + strlen(flag), harnesses[i].name) == 0)
            fuzz_chosen = &harnesses[i];
    for (size_t i = 0; !fuzz_chosen && i < JK_LENGTH(harnesses); i++)
        puts(harnesses[i].name);
    if (!fuzz_chosen)
        exit(*count > 1 ? 2 : 0);
    make_scratch();
    return 0;
}

static bool run(const void *bytes, size_t size)
{
    static fuzz_input input;
    fuzz_input_split(&input, bytes, size);
    return fuzz_chosen->run(&input);
}

#ifdef WITH_LIBFUZZER

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    run(bytes, size);
    return 0;
}

#else

/* So that the mutator is built and linted here too. */
size_t LLVMFuzzerMutate(const uint8_t *bytes, size_t size, size_t room)
{
    (void)bytes, (void)room;
    return size;
}

int main(int count, char **arguments)
{
    static char bytes[1 << 20];
    LLVMFuzzerInitialize(&count, &arguments);
    fuzz_verbose = true;
    for (int i = 2; i < count; i++) {
        FILE *file = fopen(arguments[i], "rbe");
        FUZZ_REQUIRE(file);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        fprintf(stderr, "== %s\n", arguments[i]);
        puts(run(bytes, size) ? "taken" : "refused");
    }
    return 0;
}

#endif
