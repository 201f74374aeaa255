#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const command commands[] = {
    {"run", command_run, "measure a command", "Measuring:"},
    {"list", command_list, "show what can be measured here, and why the rest cannot", NULL},
    {"record", command_record, "measure with no command, into a file", NULL},
    {"mark", command_mark, "mark a region or some work from a shell script", NULL},
    {"top", command_top, "watch power, energy, clocks and temperatures live", NULL},
    {"serve", command_serve, "give Prometheus this machine's energy", NULL},
    {"analyze", command_analyze, "give the energy in a recording or another tool's log",
     "Results:"},
    {"diff", command_diff, "tell whether B used more energy than A", NULL},
    {"report", command_report, "draw a result, as one HTML file or as SVG", NULL},
    {"export", command_export, "write samples or regions as Parquet, CSV, a timeline or .jk", NULL},
    {"calibrate", command_calibrate, "find how a sensor responds", "Checking sensors:"},
    {"compare", command_compare, "check a sensor against a meter", NULL},
    {"stress", command_stress, "run a known load, on the GPU or the CPU", NULL},
    {"trigger", command_trigger, "fire a trigger, or measure one against another", NULL},
    {"model", command_model, "fit and use power models from performance counters", "Predicting:"},
    {"nn", command_nn, "fit and use energy models of neural networks, layer by layer", NULL},
    {"sweep", command_sweep, "try parameters, clocks and caps, and find the best", "Experiments:"},
    {"script", command_script, "run an experiment that is written in Lua", NULL},
    {"govern", command_govern, "run a command as fast as a power budget allows", NULL},
    {"restore", command_restore, "put back settings that an experiment left behind", NULL},
    {0},
};

/* A closed standard stream would become the next file that is opened. These stand-ins face the
 * wrong way and end at exec, so they are as good as closed, for a measured command too. */
static void fill_closed_streams(void)
{
    for (int descriptor = 0; descriptor < 3; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", (descriptor ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    static const command_set all = {
        "joulekit", "Tell how much energy code uses, and how far that number can be trusted.",
        commands,
        "`joulekit --version` gives the version.\n"
        "Start with `joulekit run -- ./app`. With no sensor at hand, add `--sensor sim:tx2`.\n"};
    fill_closed_streams();
    atexit(check_stdout);
    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        printf("joulekit %s\n", jk_version());
        return 0;
    }
    return dispatch(&all, argc, argv);
}
