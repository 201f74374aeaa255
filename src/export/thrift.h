/* Thrift's compact encoding, as far as Parquet's headers need it. */
#pragma once

#include <stdint.h>

#include "base/array.h"

typedef enum jk_thrift_type {
    JK_THRIFT_I32 = 5,
    JK_THRIFT_I64 = 6,
    JK_THRIFT_TEXT = 8,
    JK_THRIFT_LIST = 9,
    JK_THRIFT_STRUCT = 12
} jk_thrift_type;

/* Stands for a field's number where the value is an item of a list, or the whole message. */
#define JK_THRIFT_ITEM 0

/* Bytes being gathered. A zeroed one is empty; without memory it sets `failed`. */
typedef struct jk_thrift {
    JK_ARRAY(uint8_t) bytes;
    int last_field[8]; /* of each struct that is open */
    size_t depth;
    bool failed;
} jk_thrift;

void jk_thrift_bytes(jk_thrift *out, const void *bytes, size_t size);
void jk_thrift_varint(jk_thrift *out, uint64_t value);

/* Fields must come in rising order, at most 15 apart. No value is negative. */
void jk_thrift_i32(jk_thrift *out, int field, size_t value);
void jk_thrift_i64(jk_thrift *out, int field, uint64_t value);
void jk_thrift_text(jk_thrift *out, int field, const char *text);
void jk_thrift_list(jk_thrift *out, int field, jk_thrift_type type, size_t count);
void jk_thrift_begin(jk_thrift *out, int field);
void jk_thrift_end(jk_thrift *out);
