/* The correction of Aslan and Yilmazer-Metin (2022): smooth the readings, then add C x dP/dt. */
#pragma once

#include "energy/curves/curve.h"
#include "energy/response.h"

/* False without memory. */
bool jk_derivative_curve(const jk_curve *raw, jk_response response, jk_curve *corrected);

/* How far it smears a sudden change of power. */
double jk_derivative_blur_s(jk_response response);
