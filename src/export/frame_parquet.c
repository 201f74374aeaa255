/* Parquet at its plainest, which every reader takes: optional columns, plain values, and one zstd
 * page for each column of a row group. Field numbers are those of parquet.thrift. */
#include <joulekit/version.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "export/frame.h"
#include "export/thrift.h"

enum {
    GROUP_BYTES = 16 << 20, /* bounds the memory, however many rows there are */
    TYPE_INT64 = 2,
    TYPE_DOUBLE = 5,
    TYPE_BYTE_ARRAY = 6,
    OPTIONAL = 1,
    UTF8 = 0,
    PLAIN = 0,
    RLE = 3,
    CODEC_ZSTD = 6,
    DATA_PAGE = 0
};

static const char magic[4] = {'P', 'A', 'R', '1'};

typedef struct column {
    jk_thrift present; /* a bit for each row */
    jk_thrift values;
} column;

typedef struct writer {
    const jk_frame *frame;
    FILE *stream;
    uint64_t offset;
    column *columns;
    size_t rows; /* of the open group */
    size_t bytes;
    uint64_t all_rows;
    size_t group_count;
    jk_thrift groups; /* as the footer will have them */
    jk_thrift page;
    jk_thrift header;
    JK_ARRAY(char) packed;
    ZSTD_CCtx *packer;
    bool failed;
} writer;

static size_t type_of(const jk_field *field)
{
    if (field->type == JK_FIELD_TEXT)
        return TYPE_BYTE_ARRAY;
    return field->type == JK_FIELD_INTEGER ? TYPE_INT64 : TYPE_DOUBLE;
}

static void put(writer *out, const void *bytes, size_t size)
{
    if (size)
        fwrite(bytes, 1, size, out->stream);
    out->offset += size;
}

/* False if the value is missing. */
static bool add_value(jk_thrift *values, jk_field_type type, jk_value value)
{
    if (type == JK_FIELD_TEXT) {
        if (!value.text)
            return false;
        uint32_t length = (uint32_t)strlen(value.text);
        jk_thrift_bytes(values, &length, sizeof length);
        jk_thrift_bytes(values, value.text, length);
        return true;
    }
    if (type == JK_FIELD_NUMBER ? !isfinite(value.number) : value.integer == JK_NO_INTEGER)
        return false;
    if (type == JK_FIELD_SECONDS)
        value.number = jk_seconds(value.integer);
    jk_thrift_bytes(values, &value, sizeof value.number);
    return true;
}

static void add_row(writer *out, const jk_value *row)
{
    for (size_t i = 0; i < out->frame->field_count; i++) {
        column *own = &out->columns[i];
        size_t before = own->values.bytes.count;
        if (out->rows % 8 == 0)
            jk_thrift_varint(&own->present, 0);
        if (add_value(&own->values, out->frame->fields[i].type, row[i]) && !own->present.failed)
            own->present.bytes.items[out->rows / 8] |= (uint8_t)(1U << out->rows % 8);
        out->bytes += 1 + own->values.bytes.count - before;
        out->failed |= own->present.failed || own->values.failed;
    }
    out->rows++;
}

/* The bits as one bit-packed run, after its length; then the values. */
static void pack_page(writer *out, const column *own)
{
    jk_thrift *page = &out->page;
    uint32_t length = 0;
    page->bytes.count = 0;
    jk_thrift_bytes(page, &length, sizeof length);
    jk_thrift_varint(page, own->present.bytes.count << 1 | 1);
    jk_thrift_bytes(page, own->present.bytes.items, own->present.bytes.count);
    length = (uint32_t)(page->bytes.count - sizeof length);
    jk_thrift_bytes(page, own->values.bytes.items, own->values.bytes.count);
    out->failed |= page->failed || !JK_RESERVE(out->packed, ZSTD_compressBound(page->bytes.count));
    if (out->failed)
        return;
    memcpy(page->bytes.items, &length, sizeof length);
    out->packed.count = ZSTD_compressCCtx(out->packer, out->packed.items, out->packed.capacity,
                                          page->bytes.items, page->bytes.count, 1);
    out->failed |= ZSTD_isError(out->packed.count) != 0;
}

static void write_page(writer *out)
{
    jk_thrift *header = &out->header;
    header->bytes.count = 0;
    jk_thrift_begin(header, JK_THRIFT_ITEM);
    jk_thrift_i32(header, 1, DATA_PAGE);
    jk_thrift_i32(header, 2, out->page.bytes.count);
    jk_thrift_i32(header, 3, out->packed.count);
    jk_thrift_begin(header, 5);
    jk_thrift_i32(header, 1, out->rows);
    jk_thrift_i32(header, 2, PLAIN);
    jk_thrift_i32(header, 3, RLE); /* of the definition levels */
    jk_thrift_i32(header, 4, RLE); /* of the repetition levels, though there are none */
    jk_thrift_end(header);
    jk_thrift_end(header);
    out->failed |= header->failed;
    put(out, header->bytes.items, header->bytes.count);
    put(out, out->packed.items, out->packed.count);
}

/* Returns its size before compression. */
static uint64_t write_chunk(writer *out, const jk_field *field, column *own)
{
    pack_page(out, own);
    own->present.bytes.count = own->values.bytes.count = 0;
    if (out->failed)
        return 0;
    uint64_t start = out->offset;
    write_page(out);
    uint64_t unpacked = out->header.bytes.count + out->page.bytes.count;
    jk_thrift *chunk = &out->groups;
    jk_thrift_begin(chunk, JK_THRIFT_ITEM);
    jk_thrift_i64(chunk, 2, start);
    jk_thrift_begin(chunk, 3);
    jk_thrift_i32(chunk, 1, type_of(field));
    jk_thrift_list(chunk, 2, JK_THRIFT_I32, 2);
    jk_thrift_i32(chunk, JK_THRIFT_ITEM, PLAIN);
    jk_thrift_i32(chunk, JK_THRIFT_ITEM, RLE);
    jk_thrift_list(chunk, 3, JK_THRIFT_TEXT, 1);
    jk_thrift_text(chunk, JK_THRIFT_ITEM, field->name);
    jk_thrift_i32(chunk, 4, CODEC_ZSTD);
    jk_thrift_i64(chunk, 5, out->rows);
    jk_thrift_i64(chunk, 6, unpacked);
    jk_thrift_i64(chunk, 7, out->offset - start);
    jk_thrift_i64(chunk, 9, start);
    jk_thrift_end(chunk);
    jk_thrift_end(chunk);
    return unpacked;
}

static void write_group(writer *out)
{
    uint64_t unpacked = 0;
    jk_thrift_begin(&out->groups, JK_THRIFT_ITEM);
    jk_thrift_list(&out->groups, 1, JK_THRIFT_STRUCT, out->frame->field_count);
    for (size_t i = 0; i < out->frame->field_count; i++)
        unpacked += write_chunk(out, &out->frame->fields[i], &out->columns[i]);
    jk_thrift_i64(&out->groups, 2, unpacked);
    jk_thrift_i64(&out->groups, 3, out->rows);
    jk_thrift_end(&out->groups);
    out->group_count++;
    out->all_rows += out->rows;
    out->rows = out->bytes = 0;
}

static void add_schema(jk_thrift *footer, const jk_frame *frame)
{
    jk_thrift_list(footer, 2, JK_THRIFT_STRUCT, frame->field_count + 1);
    jk_thrift_begin(footer, JK_THRIFT_ITEM);
    jk_thrift_text(footer, 4, "schema");
    jk_thrift_i32(footer, 5, frame->field_count);
    jk_thrift_end(footer);
    for (size_t i = 0; i < frame->field_count; i++) {
        jk_thrift_begin(footer, JK_THRIFT_ITEM);
        jk_thrift_i32(footer, 1, type_of(&frame->fields[i]));
        jk_thrift_i32(footer, 3, OPTIONAL);
        jk_thrift_text(footer, 4, frame->fields[i].name);
        if (frame->fields[i].type == JK_FIELD_TEXT)
            jk_thrift_i32(footer, 6, UTF8);
        jk_thrift_end(footer);
    }
}

static void write_footer(writer *out, const char *const *metadata)
{
    size_t pairs = 0;
    while (metadata[2 * pairs])
        pairs++;
    char writer_name[64];
    jk_thrift footer = {0};
    jk_thrift_begin(&footer, JK_THRIFT_ITEM);
    jk_thrift_i32(&footer, 1, 1); /* the version */
    add_schema(&footer, out->frame);
    jk_thrift_i64(&footer, 3, out->all_rows);
    jk_thrift_list(&footer, 4, JK_THRIFT_STRUCT, out->group_count);
    jk_thrift_bytes(&footer, out->groups.bytes.items, out->groups.bytes.count);
    jk_thrift_list(&footer, 5, JK_THRIFT_STRUCT, pairs);
    for (size_t i = 0; i < pairs; i++) {
        jk_thrift_begin(&footer, JK_THRIFT_ITEM);
        jk_thrift_text(&footer, 1, metadata[2 * i]);
        jk_thrift_text(&footer, 2, metadata[2 * i + 1]);
        jk_thrift_end(&footer);
    }
    jk_thrift_text(&footer, 6,
                   jk_format(writer_name, sizeof writer_name, "joulekit version %s", jk_version()));
    jk_thrift_end(&footer);
    put(out, footer.bytes.items, footer.bytes.count);
    put(out, &(uint32_t){(uint32_t)footer.bytes.count}, sizeof(uint32_t));
    put(out, magic, sizeof magic);
    out->failed |= footer.failed || out->groups.failed;
    free(footer.bytes.items);
}

static void write_file(writer *out, jk_value *row, const char *const *metadata)
{
    put(out, magic, sizeof magic);
    while (!out->failed && !ferror_unlocked(out->stream) &&
           out->frame->next(out->frame->context, row)) {
        add_row(out, row);
        if (out->bytes >= GROUP_BYTES)
            write_group(out);
    }
    if (out->rows)
        write_group(out);
    if (!out->failed)
        write_footer(out, metadata);
}

jk_status jk_frame_write_parquet(const jk_frame *frame, const char *const *metadata, FILE *stream,
                                 jk_error **error)
{
    writer out = {.frame = frame,
                  .stream = stream,
                  .columns = calloc(frame->field_count + 1, sizeof(column)),
                  .packer = ZSTD_createCCtx()};
    jk_value *row = calloc(frame->field_count + 1, sizeof *row);
    out.failed = !row || !out.columns || !out.packer;
    if (!out.failed)
        write_file(&out, row, metadata);
    for (size_t i = 0; out.columns && i < frame->field_count; i++) {
        free(out.columns[i].present.bytes.items);
        free(out.columns[i].values.bytes.items);
    }
    free(out.columns);
    free(out.groups.bytes.items);
    free(out.page.bytes.items);
    free(out.header.bytes.items);
    free(out.packed.items);
    free(row);
    ZSTD_freeCCtx(out.packer);
    return out.failed ? jk_fail_memory(error) : JK_OK;
}
