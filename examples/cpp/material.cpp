// A material editor in small: each line of input is an expression for a colour, from which it generates a shader.
// The shader is in no file, but includes one of examples/lit, and is reloaded when that is saved.
// usage: material PROJECT

#include <chrono>
#include <cstdio>
#include <iostream>
#include <string>
#include <thread>

#include "shaderd.h"

static const char* const PATH = "generated/material.frag";

static std::string generate(const std::string& colour) {
    return "#version 450\n"
           "#include \"tonemap.glsl\"\n"
           "layout(location = 0) in vec2 uv;\n"
           "layout(location = 0) out vec4 color;\n"
           "void main() { color = vec4(tonemap(" + colour + "), 1.0); }\n";
}

// The library copies the sources, so they need not outlive a call.
template <typename Call>
static bool with_sources(const std::string& colour, Call call) {
    const std::string text = generate(colour);
    const shaderd_file file{PATH, text.c_str()};
    const char* const defines[] = {"TONEMAP_REINHARD"};
    const shaderd_sources sources{&file, 1, defines, 1, nullptr};
    return call(&sources);
}

static void frame_loop(shaderd_client* client) {
    for (;;) {
        if (const shaderd_update* update = shaderd_poll(client)) {
            if (update->shader_count > 0) std::printf("new code %s\n", update->shaders[0]->digest);
            std::fputs(update->diagnostics, stdout);
            std::fflush(stdout);
            shaderd_free_update(update);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(16));
    }
}

static int fail() {
    std::fprintf(stderr, "%s\n", shaderd_last_error());
    return 1;
}

int main(int argc, char** argv) {
    if (argc != 2) {
        std::fputs("usage: material PROJECT\n", stderr);
        return 2;
    }
    shaderd_client* client = shaderd_open(argv[1]);
    if (!client) return fail();

    shaderd_variant variant{};
    variant.shader = PATH;
    uint32_t id = 0;
    auto subscribe = [&](auto sources) { return shaderd_subscribe_with(client, &variant, sources, &id); };
    if (!with_sources("vec3(uv, 0.0)", subscribe)) return fail();

    std::thread frames(frame_loop, client);
    auto supply = [&](auto sources) { return shaderd_supply(client, id, sources); };
    for (std::string colour; std::getline(std::cin, colour);) {
        if (!with_sources(colour, supply)) fail();
    }
    frames.join();
}
