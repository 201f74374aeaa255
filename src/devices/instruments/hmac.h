/* What plugins/nettle/ exports. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    JK_SHA1_SIZE = 20
};

typedef struct jk_hmac_plugin {
    void (*sha1)(const char *key, const uint8_t *message, size_t size, uint8_t *digest);
} jk_hmac_plugin;
