/* The digest that brickd's authentication asks for. */
#include "devices/instruments/hmac.h"

#include <nettle/hmac.h>
#include <string.h>

static void sha1(const char *key, const uint8_t *message, size_t size, uint8_t *digest)
{
    struct hmac_sha1_ctx context;
    hmac_sha1_set_key(&context, strlen(key), (const uint8_t *)key);
    hmac_sha1_update(&context, size, message);
    hmac_sha1_digest(&context, JK_SHA1_SIZE, digest);
    explicit_bzero(&context, sizeof context);
}

__attribute__((visibility("default"))) const jk_hmac_plugin jk_plugin_nettle = {sha1};
