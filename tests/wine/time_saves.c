/* Saves a header of examples/lit again and again, and prints the microseconds until each save's code has arrived.
 * usage, in the project's folder: time_saves COUNT */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "shaderd.h"

static const char header[] = "shaders\\lib\\brdf.glsl";
static const char number[] = "vec3(0.04";
enum { BETWEEN_SAVES_MS = 30 };

static void wait_for_code(shaderd_client* client) {
    for (;;) {
        const shaderd_update* update = shaderd_poll(client);
        const size_t count = update ? update->shader_count : 0;
        shaderd_free_update(update);
        if (count > 0) return;
        Sleep(1);
    }
}

static long long microseconds(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (long long)((double)ticks.QuadPart * 1e6 / (double)per_second.QuadPart);
}

int main(int argc, char** argv) {
    static char text[1 << 16];
    const shaderd_variant variant = {.shader = "lit.frag"};
    FILE* file = fopen(header, "rb");
    if (argc != 2 || !file || !fread(text, 1, sizeof text - 1, file) || !strstr(text, number)) return 2;
    fclose(file);
    const char* rest = strstr(text, number) + strlen(number);

    shaderd_client* client = shaderd_open(".");
    if (!client || !shaderd_subscribe(client, &variant, 1, NULL)) return 1;
    wait_for_code(client);
    for (int save = 1; save <= atoi(argv[1]); save++) {
        Sleep(BETWEEN_SAVES_MS);
        const long long started = microseconds();
        if (!(file = fopen(header, "wb"))) return 1;
        /* A value that was never compiled before, so that none is a cache hit. */
        fprintf(file, "%.*s%04d1%s", (int)(rest - text), text, save, rest);
        fclose(file);
        wait_for_code(client);
        printf("%lld\n", microseconds() - started);
    }
    shaderd_close(client);
    return 0;
}
