add_plugin(pfm HEADER perfmon/pfmlib_perf_event.h PACKAGE libpfm4-dev LIBRARIES pfm)
