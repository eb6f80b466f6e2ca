/* shaderd's client for C and C++. Link libshaderd_client.
 *
 * All text is UTF-8 and ends in NUL. A client may be used from several threads at once.
 * The structs that the library returns may gain fields at their end, so never copy or allocate one.
 */
#ifndef SHADERD_H
#define SHADERD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shaderd_client shaderd_client;
typedef struct shaderd_reader shaderd_reader;

/* shaderd_pack.h has these two as well. */
#ifndef SHADERD_TYPES
#define SHADERD_TYPES
/* Names a variant. Only `shader` is needed; zero the rest for the defaults. */
typedef struct shaderd_variant {
    const char* shader;
    const char* const* permutation; /* "AXIS=VALUE" strings */
    size_t permutation_count;
    const char* target;
    const char* entry;
} shaderd_variant;

typedef struct shaderd_shader {
    const void* code;        /* aligned for uint32_t */
    size_t code_size;        /* in bytes */
    const char* stage;       /* "vertex", "fragment", "compute" ... */
    const char* entry_point; /* its name in `code` */
    const char* layout_json; /* as in the layout files of a build */
    const char* digest;      /* BLAKE3 of `code`, in hex */
    uint32_t id;             /* in an update: the id that shaderd_subscribe gave */
    bool layout_changed;     /* in an update: the pipeline layout must be made again */
} shaderd_shader;
#endif

/* What changed. Apply all of it before the next draw: the stages of a program come in one update. */
typedef struct shaderd_update {
    uint64_t generation; /* higher than that of every earlier update */
    const shaderd_shader* const* shaders;
    size_t shader_count;
    const uint32_t* failed; /* ids that fail now; go on drawing with their last good code */
    size_t failed_count;
    const char* diagnostics; /* all that hold now, one on each line; "" if none */
} shaderd_update;

typedef struct shaderd_file {
    const char* path; /* from the project's root; it hides any file there */
    const char* text;
} shaderd_file;

/* Sources from memory, for one variant. The library copies them. Zero what you don't need. */
typedef struct shaderd_sources {
    const shaderd_file* files;
    size_t file_count;
    const char* const* defines; /* "NAME" or "NAME=VALUE" strings */
    size_t define_count;
    const char* stage; /* needed only if the source's table, name and attributes don't give it */
} shaderd_sources;

/* Opens the project whose manifest is `path`, or is in or above that folder. Starts the daemon if need be:
 * the program that SHADERD_BIN names, or else `shaderd` from PATH. Returns NULL on failure. */
shaderd_client* shaderd_open(const char* path);

/* The same, but `program` is the shaderd to start. */
shaderd_client* shaderd_open_using(const char* path, const char* program);

/* Connects to a daemon that listens on `address` ("HOST:PORT"). `project` is the name of the project's
 * folder there, or NULL if only one is open. `token` may be NULL. Returns NULL on failure. */
shaderd_client* shaderd_open_remote(const char* address, const char* project, const char* token);

/* Shaders and updates stay valid until they are freed. Takes NULL. */
void shaderd_close(shaderd_client* client);

/* One variant as its sources are now. Blocks while it is compiled. Returns NULL on failure. */
const shaderd_shader* shaderd_get(shaderd_client* client, const shaderd_variant* variant);

/* Follows `count` variants, and writes their ids to `ids` unless that is NULL. Ids count from 0.
 * It does not block: their code comes by shaderd_poll. Returns false on failure. */
bool shaderd_subscribe(shaderd_client* client, const shaderd_variant* variants, size_t count, uint32_t* ids);

/* As shaderd_get and shaderd_subscribe, with sources from memory. The variant's `shader` may then be the path of one of
 * the files. A client from shaderd_open_remote can't supply sources. */
const shaderd_shader* shaderd_get_with(shaderd_client* client, const shaderd_variant* variant, const shaderd_sources* sources);
bool shaderd_subscribe_with(shaderd_client* client, const shaderd_variant* variant, const shaderd_sources* sources, uint32_t* id);

/* From now on, builds a followed variant with these sources, in place of any earlier ones. An id that is not followed is
 * ignored. Returns false on failure. */
bool shaderd_supply(shaderd_client* client, uint32_t id, const shaderd_sources* sources);

void shaderd_unsubscribe(shaderd_client* client, uint32_t id);

/* All that has changed since the last call, or NULL if nothing has. It never blocks. */
const shaderd_update* shaderd_poll(shaderd_client* client);

/* Opens a pack, which needs no daemon. This is for tools and for bindings to other languages. A shipped game can use
 * shaderd_pack.h instead, and link nothing. Returns NULL on failure. */
shaderd_reader* shaderd_reader_open(const char* path);

/* Its shaders stay valid until they are freed. Takes NULL. */
void shaderd_reader_close(shaderd_reader* reader);

/* As shaderd_get. */
const shaderd_shader* shaderd_reader_get(shaderd_reader* reader, const shaderd_variant* variant);

/* A JSON array with the "shader", "entry", "target" and "permutation" of each variant. It is valid until the reader is
 * closed. Returns NULL on failure. */
const char* shaderd_reader_variants_json(shaderd_reader* reader);

/* For what a function that gets a variant returned; not for the shaders of an update. Takes NULL. */
void shaderd_free_shader(const shaderd_shader* shader);

/* Also frees its shaders. Takes NULL. */
void shaderd_free_update(const shaderd_update* update);

/* Why this thread's last call failed. Valid until another call of this thread fails. */
const char* shaderd_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
