/* The profiles that `calibrate` keeps for this user and this machine, a file for each channel. */
#pragma once

#include "base/user.h"
#include "devices/sysfs.h"
#include "trace/trace.h"

/* "" if the user has no home. */
jk_path jk_saved_profile_path(const jk_channel *channel, jk_user user);

/* Gives each channel its saved profile. One that cannot be used is a warning, and no failure. */
void jk_apply_saved_profiles(jk_trace *trace, size_t first_track, jk_user user);
