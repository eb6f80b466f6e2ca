/* read_pack SHADER ENTRY [AXIS=VALUE...] -- PACK...: prints what the look-up gives in each pack, one on each line. */
#include "shaderd.h"

#define SHADERD_PACK_IMPLEMENTATION
#include "shaderd_pack.h"

int main(int argc, char** argv) {
    shaderd_variant variant = {argv[1], (const char* const*)argv + 3, 0, NULL, argv[2]};
    int next = 3;
    for (; strcmp(argv[next++], "--") != 0;) ++variant.permutation_count;
    for (; next < argc; ++next) {
        const char* error = NULL;
        shaderd_pack* pack = shaderd_pack_open(argv[next], &error);
        const shaderd_shader* shader = pack ? shaderd_pack_get(pack, &variant, &error) : NULL;
        size_t byte;
        shaderd_pack_close(pack);
        if (!shader) {
            printf("error: %s\n", error);
            continue;
        }
        for (byte = 0; byte < shader->code_size; ++byte) printf("%02x", ((const unsigned char*)shader->code)[byte]);
        printf(" %s %d %d %d\n", shader->digest, (int)strlen(shader->stage), (int)strlen(shader->entry_point),
               (int)strlen(shader->layout_json));
        shaderd_pack_free_shader(shader);
    }
    return 0;
}
