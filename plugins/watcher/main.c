/* Started by the library beside an experiment, to restore its settings should it be killed. */
#include "devices/settings/watch.h"

int main(void)
{
    return jk_watch_journal();
}
