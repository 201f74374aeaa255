#pragma once

#include "devices/sysfs.h"

/* The devfreq folder of a Jetson's GPU; "" if there is none. */
jk_path jk_jetson_gpu_folder(void);
