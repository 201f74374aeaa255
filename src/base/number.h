/* Numbers as people write them, read the same in every locale. */
#pragma once

#include <stdbool.h>

/* Reads a finite number whose decimal mark is `decimal`, '.' or ','. The other mark, a space or an
 * apostrophe may group thousands. Returns where the number ends, or NULL if there is none. */
const char *jk_number_scan(const char *text, char decimal, double *value);

/* The same with a decimal point, for text that holds nothing but the number. */
bool jk_number_parse(const char *text, double *value);
