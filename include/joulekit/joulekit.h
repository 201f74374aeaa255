/* All of joulekit. Link with `pkg-config --libs joulekit`. */
#ifndef JOULEKIT_JOULEKIT_H
#define JOULEKIT_JOULEKIT_H

#include <joulekit/analysis.h>
#include <joulekit/calibration.h>
#include <joulekit/cluster.h>
#include <joulekit/diff.h>
#include <joulekit/error.h>
#include <joulekit/export.h>
#include <joulekit/files.h>
#include <joulekit/govern.h>
#include <joulekit/jobs.h>
#include <joulekit/laps.h>
#include <joulekit/live.h>
#include <joulekit/marks.h>
#include <joulekit/model.h>
#include <joulekit/nn.h>
#include <joulekit/picture.h>
#include <joulekit/plot.h>
#include <joulekit/read.h>
#include <joulekit/report.h>
#include <joulekit/rig.h>
#include <joulekit/script.h>
#include <joulekit/session.h>
#include <joulekit/settings.h>
#include <joulekit/steps.h>
#include <joulekit/sweep.h>
#include <joulekit/trace.h>
#include <joulekit/training.h>
#include <joulekit/trigger.h>
#include <joulekit/units.h>
#include <joulekit/version.h>

#endif
