#include <signal.h>

#include "cli.h"

static jk_stop *stop;
static volatile sig_atomic_t last_signal;

static void on_signal(int number, siginfo_t *sender, void *context)
{
    (void)context;
    last_signal = number;
    /* The terminal sends its signals to the command as well, and twice may mean "abort" to it. */
    bool from_keyboard = sender->si_code == SI_KERNEL && number != SIGHUP;
    jk_stop_request(stop, number, !from_keyboard); // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

static void do_nothing(int number)
{
    (void)number;
}

/* What the caller ignores, as nohup does, stays ignored for the command too. */
static void handle(int number, struct sigaction action)
{
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

jk_stop *stop_on_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    stop = jk_stop_new();
    for (size_t i = 0; stop && i < LENGTH(endings); i++)
        handle(endings[i], (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO});
    /* These become errors of the write. A handler, unlike ignoring, is not inherited. */
    handle(SIGXFSZ, (struct sigaction){.sa_handler = do_nothing});
    handle(SIGPIPE, (struct sigaction){.sa_handler = do_nothing});
    signal(SIGCHLD, SIG_DFL);
    return stop;
}

void outlive_user_signals(void)
{
    handle(SIGUSR1, (struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART});
    handle(SIGUSR2, (struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART});
}

int stopping_signal(void)
{
    return last_signal;
}
