// Gets one variant, then follows it from a frame loop.
// usage: reload PROJECT SHADER [AXIS=VALUE]...

#include <chrono>
#include <cstdio>
#include <thread>

#include "shaderd.h"

static int fail() {
    std::fprintf(stderr, "%s\n", shaderd_last_error());
    return 1;
}

int main(int argc, char** argv) {
    if (argc < 3) {
        std::fputs("usage: reload PROJECT SHADER [AXIS=VALUE]...\n", stderr);
        return 2;
    }
    shaderd_client* client = shaderd_open(argv[1]);
    if (!client) return fail();

    shaderd_variant variant{};
    variant.shader = argv[2];
    variant.permutation = argv + 3;
    variant.permutation_count = static_cast<size_t>(argc - 3);

    const shaderd_shader* first = shaderd_get(client, &variant);
    if (!first) return fail();
    std::printf("got %s, %zu bytes, %s\n", first->stage, first->code_size, first->digest);
    shaderd_free_shader(first);

    if (!shaderd_subscribe(client, &variant, 1, nullptr)) return fail();
    for (;;) {
        if (const shaderd_update* update = shaderd_poll(client)) {
            for (size_t index = 0; index < update->shader_count; index++) {
                // An engine would make a shader module here, from `code` and `code_size`.
                const shaderd_shader* shader = update->shaders[index];
                std::printf("new code %s%s\n", shader->digest, shader->layout_changed ? ", new layout" : "");
            }
            std::fputs(update->diagnostics, stdout);
            shaderd_free_update(update);
        }
        std::fflush(stdout);
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
    }
}
