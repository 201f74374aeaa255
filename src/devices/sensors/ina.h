/* Texas Instruments' INA3221 and INA238 power monitors, on Jetsons and elsewhere. */
#pragma once

#include "devices/files.h"

/* Whether this machine's monitors are a Jetson's, and so not the hwmon source's. */
bool jk_ina_on_jetson(jk_sensors *sensors);

/* Every INA3221's rails, under either driver, as channels labelled with the rails' names. */
void jk_ina3221_add_all(jk_files *files, const char *source);

/* The block mean of an INA226, INA238 or the like, or NULL if the driver does not say. */
const char *jk_ina2xx_response(jk_sensors *sensors, const char *hwmon);
