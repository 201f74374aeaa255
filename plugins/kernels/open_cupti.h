#pragma once

#define CUPTI_VARIABLE "JOULEKIT_CUPTI"

/* A handle for dlsym, or NULL. It stays loaded. */
void *open_cupti(void);
