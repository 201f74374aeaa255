#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *job;
} commands[] = {
    {"run", command_run, "measure a command"},
    {"list", command_list, "show what can be measured here, and why the rest cannot"},
    {"record", command_record, "measure with no command, into a file"},
    {"mark", command_mark, "mark a region or some work from a shell script"},
    {"analyze", command_analyze, "give the energy in a recording or another tool's log"},
    {"diff", command_diff, "tell whether B used more energy than A"},
    {"calibrate", command_calibrate, "find how a sensor responds"},
    {"compare", command_compare, "check a sensor against a meter"},
    {"stress", command_stress, "run a known load, on the GPU or the CPU"},
    {"export", command_export, "write samples or regions as Parquet, CSV, a timeline or .jk"},
    {"report", command_report, "draw a result, as one HTML file or as SVG"},
    {"top", command_top, "watch power, energy, clocks and temperatures live"},
    {"serve", command_serve, "give Prometheus this machine's energy"},
    {"model", command_model, "fit and use power models from performance counters"},
    {"nn", command_nn, "fit and use energy models of neural networks, layer by layer"},
    {"sweep", command_sweep, "try parameters, clocks and caps, and find the best"},
    {"script", command_script, "run an experiment that is written in Lua"},
    {"govern", command_govern, "run a command as fast as a power budget allows"},
    {"restore", command_restore, "put back settings that an experiment left behind"},
    {"trigger", command_trigger, "fire a trigger, or measure one against another"},
};

static void print_help(FILE *stream)
{
    fputs("Usage: joulekit COMMAND [OPTION...]\n"
          "Tells how much energy code uses, and how far that number can be trusted.\n\n",
          stream);
    for (size_t i = 0; i < LENGTH(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].job);
    fputs("\nStart with `joulekit run -- ./app`. `joulekit COMMAND --help` gives a command's "
          "options.\n",
          stream);
}

static int run_command(const char *name, int argc, char **argv)
{
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        static char title[32];
        snprintf(title, sizeof title, "joulekit %s", name);
        argv[0] = title; /* argp takes the name for its messages from there */
        return commands[i].run(argc, argv);
    }
    fputs("joulekit: there is no such command\n\n", stderr);
    print_help(stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    argp_err_exit_status = EXIT_USAGE;
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    bool help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
                strcmp(argv[1], "help") == 0;
    if (help && argc > 2)
        return run_command(argv[2], 2, (char *[]){NULL, "--help", NULL});
    if (help)
        print_help(stdout);
    else if (strcmp(argv[1], "--version") == 0)
        printf("joulekit %s\n", jk_version());
    else
        return run_command(argv[1], argc - 1, argv + 1);
    return EXIT_SUCCESS;
}
