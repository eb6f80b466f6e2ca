/* Reads the files that `shaderd pack` writes. C99 or C++, in one header.
 *
 * In one source file, define SHADERD_PACK_IMPLEMENTATION before including this. For compressed packs also define
 * SHADERD_PACK_ZSTD there, and link zstd.
 *
 * A call that fails returns NULL, and points `*error` at a constant text unless `error` is NULL.
 * Variants and shaders are the same structs as in shaderd.h, so one look-up can serve development and release.
 */
#ifndef SHADERD_PACK_H
#define SHADERD_PACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* shaderd.h has the same, with comments. */
#ifndef SHADERD_TYPES
#define SHADERD_TYPES
typedef struct shaderd_variant {
    const char* shader;
    const char* const* permutation;
    size_t permutation_count;
    const char* target;
    const char* entry;
} shaderd_variant;

typedef struct shaderd_shader {
    const void* code;
    size_t code_size;
    const char* stage;
    const char* entry_point;
    const char* layout_json;
    const char* digest;
    uint32_t id;
    bool layout_changed;
} shaderd_shader;
#endif

typedef struct shaderd_pack shaderd_pack;

/* `path` is UTF-8, on Windows too. Reads only the file's index. Use such a pack from one thread at a time. */
shaderd_pack* shaderd_pack_open(const char* path, const char** error);

/* `data` must outlive the pack, which may be used from several threads. */
shaderd_pack* shaderd_pack_open_memory(const void* data, size_t size, const char** error);

/* Shaders stay valid until they are freed. Takes NULL. */
void shaderd_pack_close(shaderd_pack* pack);

/* Whatever `variant` leaves out takes its default. `permutation` holds "AXIS=VALUE" strings. */
const shaderd_shader* shaderd_pack_get(shaderd_pack* pack, const shaderd_variant* variant, const char** error);

/* Takes NULL. */
void shaderd_pack_free_shader(const shaderd_shader* shader);

#ifdef __cplusplus
}
#endif
#endif

#if defined(SHADERD_PACK_IMPLEMENTATION) && !defined(SHADERD_PACK_IMPLEMENTED)
#define SHADERD_PACK_IMPLEMENTED

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef SHADERD_PACK_ZSTD
#include <zstd.h>
#endif

struct shaderd_pack {
    FILE* file;
    const unsigned char* memory;
    unsigned char header[64];
    unsigned char* index;
    uint64_t index_at, index_size;
    uint32_t crc_table[256];
};

/* One look-up. After the first failure every read gives 0 or "", so that callers need to check only in loops. */
typedef struct shaderd__reader {
    shaderd_pack* pack;
    const char* error;
} shaderd__reader;

static const char shaderd__damaged[] = "the pack is damaged";
static const char shaderd__no_memory[] = "out of memory";

static void shaderd__fail(shaderd__reader* reader, const char* error) {
    if (!reader->error) reader->error = error;
}

static uint32_t shaderd__u32(const unsigned char* bytes) {
    return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint32_t shaderd__crc(const shaderd_pack* pack, uint32_t crc, const unsigned char* bytes, uint64_t size) {
    for (crc = ~crc; size--; ++bytes) crc = pack->crc_table[(crc ^ *bytes) & 0xff] ^ crc >> 8;
    return ~crc;
}

#ifdef _WIN32
/* There, `long` stops at 2 GiB, and fopen does not take UTF-8. This spares the includer <windows.h>. */
#define shaderd__seek _fseeki64
#define shaderd__tell _ftelli64
typedef long long shaderd__offset;
#ifdef __cplusplus
extern "C"
#endif
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned int, unsigned long, const char*, int, wchar_t*, int);

static FILE* shaderd__open_file(const char* path) {
    const unsigned int utf8 = 65001;
    const int length = MultiByteToWideChar(utf8, 0, path, -1, NULL, 0);
    wchar_t* wide = length > 0 ? (wchar_t*)malloc((size_t)length * sizeof *wide) : NULL;
    FILE* file = wide && MultiByteToWideChar(utf8, 0, path, -1, wide, length) ? _wfopen(wide, L"rb") : NULL;
    free(wide);
    return file;
}
#else
#define shaderd__seek fseek
#define shaderd__tell ftell
typedef long shaderd__offset;

static FILE* shaderd__open_file(const char* path) { return fopen(path, "rb"); }
#endif

static bool shaderd__read(shaderd_pack* pack, uint64_t at, unsigned char* to, uint64_t size) {
    if (pack->memory) return memcpy(to, pack->memory + at, (size_t)size) != NULL;
    return shaderd__seek(pack->file, (shaderd__offset)at, SEEK_SET) == 0 && fread(to, 1, (size_t)size, pack->file) == size;
}

/* The word `number` after the offset `at` of the index. */
static uint32_t shaderd__word(shaderd__reader* reader, uint64_t at, uint64_t number) {
    const uint64_t size = reader->pack->index_size;
    if (at > size || number >= (size - at) / 4) shaderd__fail(reader, shaderd__damaged);
    return reader->error ? 0 : shaderd__u32(reader->pack->index + at + 4 * number);
}

static const char* shaderd__text(shaderd__reader* reader, uint32_t at) {
    const shaderd_pack* pack = reader->pack;
    if (at >= pack->index_size || !memchr(pack->index + at, 0, (size_t)(pack->index_size - at))) {
        shaderd__fail(reader, shaderd__damaged);
    }
    return reader->error ? "" : (const char*)pack->index + at;
}

/* The offset of a record in the list that the header names at `field`. */
static uint64_t shaderd__record(shaderd__reader* reader, int field, uint32_t number, uint64_t words) {
    const unsigned char* list = reader->pack->header + field;
    if (number >= shaderd__u32(list)) shaderd__fail(reader, shaderd__damaged);
    return shaderd__u32(list + 4) + 4 * words * number;
}

static const char* shaderd__load_index(shaderd_pack* pack, uint64_t size) {
    const unsigned char* header = pack->header;
    uint32_t byte, bit;
    for (byte = 0; byte < 256; ++byte) {
        uint32_t crc = byte;
        for (bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
        pack->crc_table[byte] = crc;
    }
    if (!shaderd__read(pack, 0, pack->header, size < 64 ? size : 64)) return "cannot read the pack";
    if (memcmp(header, "SHDRPACK", 8) != 0) return "the file is not a shaderd pack";
    if (size >= 64 && shaderd__u32(header + 8) != 1) return "the pack has a newer format; upgrade shaderd_pack.h";
    pack->index_at = (uint64_t)shaderd__u32(header + 20) << 32 | shaderd__u32(header + 16);
    pack->index_size = shaderd__u32(header + 24);
    if (size < 64 || pack->index_at > size || size - pack->index_at != pack->index_size) {
        return "the pack is truncated or damaged";
    }
    pack->index = (unsigned char*)malloc((size_t)pack->index_size + 1);
    if (!pack->index) return shaderd__no_memory;
    if (!shaderd__read(pack, pack->index_at, pack->index, pack->index_size)) return "cannot read the pack";
    if (shaderd__crc(pack, shaderd__crc(pack, 0, header + 16, 48), pack->index, pack->index_size) != shaderd__u32(header + 12)) {
        return shaderd__damaged;
    }
    return NULL;
}

static shaderd_pack* shaderd__open(FILE* file, const void* memory, uint64_t size, const char** error) {
    shaderd_pack* pack = (shaderd_pack*)calloc(1, sizeof *pack);
    const char* failure = shaderd__no_memory;
    if (pack) {
        pack->file = file;
        pack->memory = (const unsigned char*)memory;
        failure = file || memory ? shaderd__load_index(pack, size) : "cannot open the pack";
    } else if (file) {
        fclose(file);
    }
    if (!failure) return pack;
    if (error) *error = failure;
    shaderd_pack_close(pack);
    return NULL;
}

shaderd_pack* shaderd_pack_open(const char* path, const char** error) {
    FILE* file = path ? shaderd__open_file(path) : NULL;
    const shaderd__offset size = file && shaderd__seek(file, 0, SEEK_END) == 0 ? shaderd__tell(file) : 0;
    return shaderd__open(file, NULL, size < 0 ? 0 : (uint64_t)size, error);
}

shaderd_pack* shaderd_pack_open_memory(const void* data, size_t size, const char** error) {
    return shaderd__open(NULL, data, size, error);
}

void shaderd_pack_close(shaderd_pack* pack) {
    if (!pack) return;
    if (pack->file) fclose(pack->file);
    free(pack->index);
    free(pack);
}

static uint64_t shaderd__find_family(shaderd__reader* reader, const shaderd_variant* variant) {
    const uint32_t count = shaderd__u32(reader->pack->header + 32);
    uint32_t low = 0, high = count, matches = 0;
    uint64_t found = 0;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        const char* shader = shaderd__text(reader, shaderd__word(reader, shaderd__record(reader, 32, middle, 7), 0));
        if (strcmp(shader, variant->shader) < 0) low = middle + 1;
        else high = middle;
    }
    for (; low < count && !reader->error; ++low) {
        const uint64_t family = shaderd__record(reader, 32, low, 7);
        const char* entry = shaderd__text(reader, shaderd__word(reader, family, 1));
        if (strcmp(shaderd__text(reader, shaderd__word(reader, family, 0)), variant->shader) != 0) break;
        if (variant->entry && *variant->entry && strcmp(entry, variant->entry) != 0) continue;
        found = family;
        ++matches;
    }
    if (matches == 0) shaderd__fail(reader, "the pack has no such shader or entry point");
    if (matches > 1) shaderd__fail(reader, "the shader has more than one entry point");
    return found;
}

/* The position of the variant's value on the axis at `axis`. Adds the settings that name the axis to `used`. */
static uint32_t shaderd__find_value(shaderd__reader* reader, uint64_t axis, const shaderd_variant* variant, size_t* used) {
    const char *name = shaderd__text(reader, shaderd__word(reader, axis, 0)), *wanted = NULL;
    const size_t length = strlen(name);
    const uint32_t count = shaderd__word(reader, axis, 1), values = shaderd__word(reader, axis, 2);
    uint32_t position;
    size_t setting;
    for (setting = 0; setting < variant->permutation_count; ++setting) {
        const char* text = variant->permutation[setting];
        if (!text || strncmp(text, name, length) != 0 || text[length] != '=') continue;
        wanted = text + length + 1;
        ++*used;
    }
    for (position = 0; position < count && !reader->error; ++position) {
        if (!wanted || strcmp(wanted, shaderd__text(reader, shaderd__word(reader, values, position))) == 0) return position;
    }
    shaderd__fail(reader, "an axis has no such value");
    return 0;
}

/* The offset of what follows the values in the variant's row. Rows are sorted, so each axis narrows their range. */
static uint64_t shaderd__find_row(shaderd__reader* reader, uint64_t family, const shaderd_variant* variant) {
    const uint64_t axis_count = shaderd__word(reader, family, 3), axes = shaderd__word(reader, family, 4);
    const uint64_t rows = shaderd__word(reader, family, 6), width = axis_count + 3;
    uint64_t range[2] = {0, shaderd__word(reader, family, 5)}, axis, end;
    size_t used = 0;
    if (range[1] > reader->pack->index_size / width) shaderd__fail(reader, shaderd__damaged);
    for (axis = 0; axis < axis_count && !reader->error; ++axis) {
        const uint64_t value = shaderd__find_value(reader, axes + 12 * axis, variant, &used);
        for (end = 0; end < 2; ++end) {
            uint64_t low = range[0], high = range[1];
            while (low < high) {
                const uint64_t middle = (low + high) / 2;
                if (shaderd__word(reader, rows, middle * width + axis) < value + end) low = middle + 1;
                else high = middle;
            }
            range[end] = low;
        }
    }
    if (used != variant->permutation_count) shaderd__fail(reader, "a setting is not AXIS=VALUE for an axis of the shader");
    if (range[0] == range[1]) shaderd__fail(reader, "the variant is excluded, or was left out of the pack");
    return rows + 4 * (range[0] * width + axis_count);
}

/* The chunk's contents, to be freed; they have `*size` bytes. */
static unsigned char* shaderd__load_chunk(shaderd__reader* reader, uint32_t number, uint64_t* size) {
    const uint64_t chunk = shaderd__record(reader, 48, number, 6);
    const uint64_t at = (uint64_t)shaderd__word(reader, chunk, 1) << 32 | shaderd__word(reader, chunk, 0);
    const uint64_t stored_size = shaderd__word(reader, chunk, 2), padded = (stored_size + 15) / 16 * 16;
    const uint32_t method = shaderd__word(reader, chunk, 4), crc = shaderd__word(reader, chunk, 5);
    unsigned char *stored, *contents = NULL;
    *size = shaderd__word(reader, chunk, 3);
    if (at > reader->pack->index_at || padded > reader->pack->index_at - at) shaderd__fail(reader, shaderd__damaged);
    if (reader->error) return NULL;
    stored = (unsigned char*)malloc((size_t)padded + 1);
    if (!stored) {
        shaderd__fail(reader, shaderd__no_memory);
    } else if (!shaderd__read(reader->pack, at, stored, padded) || shaderd__crc(reader->pack, 0, stored, padded) != crc) {
        shaderd__fail(reader, shaderd__damaged);
    } else if (method == 0 && stored_size == *size) {
        return stored;
    } else if (method == 1) {
#ifdef SHADERD_PACK_ZSTD
        if (ZSTD_getFrameContentSize(stored, (size_t)stored_size) == *size) contents = (unsigned char*)malloc((size_t)*size + 1);
        if (!contents || ZSTD_decompress(contents, (size_t)*size, stored, (size_t)stored_size) != *size) {
            shaderd__fail(reader, shaderd__damaged);
        }
#else
        shaderd__fail(reader, "the pack is compressed; define SHADERD_PACK_ZSTD");
#endif
    } else {
        shaderd__fail(reader, shaderd__damaged);
    }
    free(stored);
    return contents;
}

/* A copy of the blob whose record is at `blob`, with a NUL after it, to be freed. */
static char* shaderd__load_blob(shaderd__reader* reader, uint64_t blob) {
    const uint64_t offset = shaderd__word(reader, blob, 1), size = shaderd__word(reader, blob, 2);
    uint64_t chunk_size;
    unsigned char* chunk = shaderd__load_chunk(reader, shaderd__word(reader, blob, 0), &chunk_size);
    char* copy = NULL;
    if (offset + size > chunk_size) shaderd__fail(reader, shaderd__damaged);
    if (!reader->error) copy = (char*)calloc((size_t)size + 1, 1);
    if (copy) memcpy(copy, chunk + offset, (size_t)size);
    else shaderd__fail(reader, shaderd__no_memory);
    free(chunk);
    return copy;
}

static char* shaderd__copy(shaderd__reader* reader, const char* text) {
    char* copy = (char*)malloc(strlen(text) + 1);
    if (!copy) shaderd__fail(reader, shaderd__no_memory);
    return copy ? strcpy(copy, text) : NULL;
}

static void shaderd__fill(shaderd__reader* reader, const shaderd_variant* variant, shaderd_shader* shader) {
    const char* target = shaderd__text(reader, shaderd__u32(reader->pack->header + 28));
    uint64_t family, row, code, digit;
    char digest[65] = {0};
    if (variant->target && *variant->target && strcmp(variant->target, target) != 0) {
        shaderd__fail(reader, "the pack is for another target");
    }
    family = shaderd__find_family(reader, variant);
    row = shaderd__find_row(reader, family, variant);
    code = shaderd__record(reader, 40, shaderd__word(reader, row, 0), 11);
    for (digit = 0; digit < 64; ++digit) {
        digest[digit] = "0123456789abcdef"[shaderd__word(reader, code, 3 + digit / 8) >> 4 * (digit % 8 ^ 1) & 15];
    }
    shader->code = shaderd__load_blob(reader, code);
    shader->code_size = shaderd__word(reader, code, 2);
    shader->layout_json = shaderd__load_blob(reader, shaderd__record(reader, 40, shaderd__word(reader, row, 1), 11));
    shader->stage = shaderd__copy(reader, shaderd__text(reader, shaderd__word(reader, family, 2)));
    shader->entry_point = shaderd__copy(reader, shaderd__text(reader, shaderd__word(reader, row, 2)));
    shader->digest = shaderd__copy(reader, digest);
}

const shaderd_shader* shaderd_pack_get(shaderd_pack* pack, const shaderd_variant* variant, const char** error) {
    shaderd_shader* shader = (shaderd_shader*)calloc(1, sizeof *shader);
    shaderd__reader reader = {pack, shader ? NULL : shaderd__no_memory};
    if (!pack || !variant || !variant->shader || (variant->permutation_count && !variant->permutation)) {
        shaderd__fail(&reader, "an argument is NULL");
    }
    if (!reader.error) shaderd__fill(&reader, variant, shader);
    if (!reader.error) return shader;
    if (error) *error = reader.error;
    shaderd_pack_free_shader(shader);
    return NULL;
}

void shaderd_pack_free_shader(const shaderd_shader* shader) {
    if (!shader) return;
    free((void*)shader->code);
    free((void*)shader->stage);
    free((void*)shader->entry_point);
    free((void*)shader->layout_json);
    free((void*)shader->digest);
    free((void*)shader);
}

#endif
