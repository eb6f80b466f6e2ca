/* Prints the digest of a shader in a pack whose path is not ASCII. With <windows.h> too, as in any game. */
#include <windows.h>

#define SHADERD_PACK_IMPLEMENTATION
#include "shaderd_pack.h"

int main(void) {
    const char* error = NULL;
    const shaderd_variant variant = {.shader = "lit.vert"};
    shaderd_pack* pack = shaderd_pack_open("señor 日本\\a.pack", &error);
    const shaderd_shader* shader = pack ? shaderd_pack_get(pack, &variant, &error) : NULL;
    puts(shader ? shader->digest : error);
    return shader ? 0 : 1;
}
