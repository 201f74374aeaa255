#include "export/thrift.h"

#include <string.h>

void jk_thrift_bytes(jk_thrift *out, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (!JK_RESERVE(out->bytes, out->bytes.count + size)) {
        out->failed = true;
        return;
    }
    memcpy(out->bytes.items + out->bytes.count, bytes, size);
    out->bytes.count += size;
}

static void put_byte(jk_thrift *out, uint64_t value)
{
    out->failed |= !JK_PUSH(out->bytes, (uint8_t)value);
}

void jk_thrift_varint(jk_thrift *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_byte(out, value | 0x80);
    put_byte(out, value);
}

static void put_field(jk_thrift *out, int field, jk_thrift_type type)
{
    if (field == JK_THRIFT_ITEM)
        return;
    put_byte(out, (uint64_t)(field - out->last_field[out->depth]) << 4 | type);
    out->last_field[out->depth] = field;
}

/* Integers are stored doubled: the lowest bit is the sign. */
void jk_thrift_i32(jk_thrift *out, int field, size_t value)
{
    put_field(out, field, JK_THRIFT_I32);
    jk_thrift_varint(out, 2 * value);
}

void jk_thrift_i64(jk_thrift *out, int field, uint64_t value)
{
    put_field(out, field, JK_THRIFT_I64);
    jk_thrift_varint(out, 2 * value);
}

void jk_thrift_text(jk_thrift *out, int field, const char *text)
{
    put_field(out, field, JK_THRIFT_TEXT);
    jk_thrift_varint(out, strlen(text));
    jk_thrift_bytes(out, text, strlen(text));
}

void jk_thrift_list(jk_thrift *out, int field, jk_thrift_type type, size_t count)
{
    enum {
        LONG_LIST = 15
    };
    put_field(out, field, JK_THRIFT_LIST);
    put_byte(out, (count < LONG_LIST ? count : LONG_LIST) << 4 | type);
    if (count >= LONG_LIST)
        jk_thrift_varint(out, count);
}

void jk_thrift_begin(jk_thrift *out, int field)
{
    put_field(out, field, JK_THRIFT_STRUCT);
    out->last_field[++out->depth] = 0;
}

void jk_thrift_end(jk_thrift *out)
{
    put_byte(out, 0);
    out->depth--;
}
