/* Takes a variant from a pack by its typed key, as a shipped game would: game shaders/spirv.pack */
#include <stdio.h>

#define SHADERD_PACK_IMPLEMENTATION
#include "shaderd_pack.h"
#include "shaders.h"

int main(int argc, char** argv) {
    const char* error = "expected the path of a pack";
    shaderd_pack* pack = argc == 2 ? shaderd_pack_open(argv[1], &error) : NULL;

    const char* settings[BLUR_AXIS_COUNT];
    blur_permutation((blur_Key){.taps = BLUR_TAPS_9}, settings);
    const shaderd_variant variant = {.shader = BLUR_SHADER, .permutation = settings, .permutation_count = BLUR_AXIS_COUNT};
    const shaderd_shader* shader = pack ? shaderd_pack_get(pack, &variant, &error) : NULL;
    shaderd_pack_close(pack);
    if (!shader) {
        fprintf(stderr, "error: %s\n", error);
        return 1;
    }

    const blur_Params params = {.step = {1, 0}};
    printf("%s with %zu bytes at binding %u\n", shader->digest, sizeof params, BLUR_PARAMS_BINDING);
    shaderd_pack_free_shader(shader);
    return 0;
}
