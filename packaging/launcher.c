/* The wheel's `joulekit` command. pip puts it among the scripts, while the real one must stay
 * beside its libraries in site-packages. A Python script in its place would add Python's start-up
 * to every `joulekit mark`. */
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECORD "joulekit-" JK_VERSION_TEXT ".dist-info"

/* From the scripts' folder: a virtual environment, conda or --user; --target; Debian's Python. */
static const char *const layouts[] = {
    "../lib*/py*/site-packages/" RECORD,
    "../" RECORD,
    "../lib/python*/dist-packages/" RECORD,
};

/* The folder's own name must not be taken for a pattern. */
static void escape(const char *folder, char *pattern)
{
    for (; *folder; folder++) {
        if (strchr("*?[\\", *folder))
            *pattern++ = '\\';
        *pattern++ = *folder;
    }
    *pattern = '\0';
}

/* Returns only if there is no program in that layout. */
static void try_layout(const char *scripts, const char *layout, char **argv)
{
    char pattern[3 * PATH_MAX];
    escape(scripts, pattern);
    snprintf(pattern + strlen(pattern), PATH_MAX, "/%s", layout);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char program[2 * PATH_MAX];
        snprintf(program, sizeof program, "%s/joulekit/native/bin/joulekit",
                 dirname(found.gl_pathv[i]));
        execv(program, argv);
        if (errno != ENOENT)
            fprintf(stderr, "joulekit: %s: %s\n", program, strerror(errno));
    }
    globfree(&found);
}

int main(int argc, char **argv)
{
    (void)argc;
    char self[PATH_MAX];
    const char *scripts = realpath("/proc/self/exe", self) ? dirname(self) : NULL;
    for (size_t i = 0; scripts && i < sizeof layouts / sizeof *layouts; i++)
        try_layout(scripts, layouts[i], argv);
    fputs("joulekit: the Python package that this command belongs to is not beside it\n"
          "  Use `python -m joulekit`, or install the package again.\n",
          stderr);
    return 125;
}
