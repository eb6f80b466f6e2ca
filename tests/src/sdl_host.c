/* Runs SPIR-V through the GPU API of SDL 3, and prints the results as JSON.
 *
 *   sdl_host draw SHADER SHADER    draws three vertices into 2 by 2 pixels, and prints those row by row
 *   sdl_host dispatch SHADER       runs one workgroup, and prints each writable texture and then each writable buffer
 *
 * A SHADER is a file, an entry point, and the six `slot_counts` of its layout. Every float of a resource tells where it is
 * bound: 10 for a sampler, 20 for a storage texture, 30 for a storage buffer or 40 for a uniform buffer, plus its slot, plus
 * 100 in the vertex stage. */

#include <SDL3/SDL.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(value) ((value) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, SDL_GetError()), exit(1)))

enum { SAMPLERS, STORAGE_TEXTURES, STORAGE_BUFFERS, WRITABLE_TEXTURES, WRITABLE_BUFFERS, UNIFORMS, GROUPS };
enum { SHADER_ARGUMENTS = 2 + GROUPS, MAX_SLOTS = 16, SIDE = 2, FLOATS = 4 * SIDE * SIDE, BYTES = 4 * FLOATS };

typedef struct Shader {
    Uint8* code;
    size_t size;
    const char* entry_point;
    Uint32 counts[GROUPS];
    SDL_GPUTextureSamplerBinding samplers[MAX_SLOTS];
    SDL_GPUTexture* textures[MAX_SLOTS];
    SDL_GPUBuffer* buffers[MAX_SLOTS];
    float uniforms[MAX_SLOTS][FLOATS];
} Shader;

static SDL_GPUDevice* device;
static SDL_GPUCommandBuffer* commands;
static SDL_GPUTransferBuffer* results[MAX_SLOTS];
static int result_count;

static void fill(float* floats, float value) {
    for (int i = 0; i < FLOATS; i++) floats[i] = value;
}

static SDL_GPUTransferBuffer* transfer_buffer(SDL_GPUTransferBufferUsage usage, float value) {
    SDL_GPUTransferBuffer* buffer = SDL_CreateGPUTransferBuffer(device, &(SDL_GPUTransferBufferCreateInfo){usage, BYTES, 0});
    CHECK(buffer);
    fill(SDL_MapGPUTransferBuffer(device, buffer, false), value);
    SDL_UnmapGPUTransferBuffer(device, buffer);
    return buffer;
}

static SDL_GPUTextureRegion whole(SDL_GPUTexture* texture) {
    return (SDL_GPUTextureRegion){.texture = texture, .w = SIDE, .h = SIDE, .d = 1};
}

static SDL_GPUTexture* make_texture(SDL_GPUTextureUsageFlags usage, float value) {
    SDL_GPUTexture* texture = SDL_CreateGPUTexture(device, &(SDL_GPUTextureCreateInfo){
        .format = SDL_GPU_TEXTUREFORMAT_R32G32B32A32_FLOAT, .usage = usage,
        .width = SIDE, .height = SIDE, .layer_count_or_depth = 1, .num_levels = 1});
    CHECK(texture);
    SDL_GPUTextureTransferInfo from = {.transfer_buffer = transfer_buffer(SDL_GPU_TRANSFERBUFFERUSAGE_UPLOAD, value)};
    SDL_GPUTextureRegion to = whole(texture);
    SDL_GPUCopyPass* pass = SDL_BeginGPUCopyPass(commands);
    SDL_UploadToGPUTexture(pass, &from, &to, false);
    SDL_EndGPUCopyPass(pass);
    return texture;
}

static SDL_GPUBuffer* make_buffer(SDL_GPUBufferUsageFlags usage, float value) {
    SDL_GPUBuffer* buffer = SDL_CreateGPUBuffer(device, &(SDL_GPUBufferCreateInfo){usage, BYTES, 0});
    CHECK(buffer);
    SDL_GPUTransferBufferLocation from = {transfer_buffer(SDL_GPU_TRANSFERBUFFERUSAGE_UPLOAD, value), 0};
    SDL_GPUCopyPass* pass = SDL_BeginGPUCopyPass(commands);
    SDL_UploadToGPUBuffer(pass, &from, &(SDL_GPUBufferRegion){buffer, 0, BYTES}, false);
    SDL_EndGPUCopyPass(pass);
    return buffer;
}

/* One of the two is null. */
static void read_back(SDL_GPUTexture* texture, SDL_GPUBuffer* buffer) {
    SDL_GPUTransferBuffer* to = results[result_count++] = transfer_buffer(SDL_GPU_TRANSFERBUFFERUSAGE_DOWNLOAD, 0);
    SDL_GPUTextureRegion region = whole(texture);
    SDL_GPUCopyPass* pass = SDL_BeginGPUCopyPass(commands);
    if (texture) {
        SDL_DownloadFromGPUTexture(pass, &region, &(SDL_GPUTextureTransferInfo){.transfer_buffer = to});
    } else {
        SDL_DownloadFromGPUBuffer(pass, &(SDL_GPUBufferRegion){buffer, 0, BYTES}, &(SDL_GPUTransferBufferLocation){to, 0});
    }
    SDL_EndGPUCopyPass(pass);
}

static Shader load(char** arguments, float base, bool is_compute) {
    Shader shader = {.entry_point = arguments[1]};
    CHECK(shader.code = SDL_LoadFile(arguments[0], &shader.size));
    for (int group = 0; group < GROUPS; group++) shader.counts[group] = (Uint32)atoi(arguments[2 + group]);
    SDL_GPUSampler* sampler = SDL_CreateGPUSampler(device, &(SDL_GPUSamplerCreateInfo){0});
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        const float value = base + (float)slot;
        shader.samplers[slot] = (SDL_GPUTextureSamplerBinding){make_texture(SDL_GPU_TEXTUREUSAGE_SAMPLER, value + 10), sampler};
        shader.textures[slot] = make_texture(
            is_compute ? SDL_GPU_TEXTUREUSAGE_COMPUTE_STORAGE_READ : SDL_GPU_TEXTUREUSAGE_GRAPHICS_STORAGE_READ, value + 20);
        shader.buffers[slot] = make_buffer(
            is_compute ? SDL_GPU_BUFFERUSAGE_COMPUTE_STORAGE_READ : SDL_GPU_BUFFERUSAGE_GRAPHICS_STORAGE_READ, value + 30);
        fill(shader.uniforms[slot], value + 40);
    }
    return shader;
}

static SDL_GPUShader* make_stage(const Shader* shader, SDL_GPUShaderStage stage) {
    const Uint32* counts = shader->counts;
    SDL_GPUShader* made = SDL_CreateGPUShader(device, &(SDL_GPUShaderCreateInfo){
        shader->size, shader->code, shader->entry_point, SDL_GPU_SHADERFORMAT_SPIRV, stage,
        counts[SAMPLERS], counts[STORAGE_TEXTURES], counts[STORAGE_BUFFERS], counts[UNIFORMS], 0});
    CHECK(made);
    return made;
}

#define BIND(Stage, pass, shader)                                                                        \
    SDL_BindGPU##Stage##Samplers(pass, 0, shader.samplers, shader.counts[SAMPLERS]);                     \
    SDL_BindGPU##Stage##StorageTextures(pass, 0, shader.textures, shader.counts[STORAGE_TEXTURES]);      \
    SDL_BindGPU##Stage##StorageBuffers(pass, 0, shader.buffers, shader.counts[STORAGE_BUFFERS]);         \
    for (Uint32 slot = 0; slot < shader.counts[UNIFORMS]; slot++) {                                      \
        SDL_PushGPU##Stage##UniformData(commands, slot, shader.uniforms[slot], BYTES);                   \
    }

static void draw(char** arguments) {
    Shader vertex = load(arguments, 100, false), fragment = load(arguments + SHADER_ARGUMENTS, 0, false);
    SDL_GPUColorTargetDescription description = {.format = SDL_GPU_TEXTUREFORMAT_R32G32B32A32_FLOAT};
    SDL_GPUGraphicsPipeline* pipeline = SDL_CreateGPUGraphicsPipeline(device, &(SDL_GPUGraphicsPipelineCreateInfo){
        .vertex_shader = make_stage(&vertex, SDL_GPU_SHADERSTAGE_VERTEX),
        .fragment_shader = make_stage(&fragment, SDL_GPU_SHADERSTAGE_FRAGMENT),
        .rasterizer_state.enable_depth_clip = true,
        .target_info = {.color_target_descriptions = &description, .num_color_targets = 1}});
    CHECK(pipeline);
    SDL_GPUColorTargetInfo target = {.texture = make_texture(SDL_GPU_TEXTUREUSAGE_COLOR_TARGET, 0)};
    SDL_GPURenderPass* pass = SDL_BeginGPURenderPass(commands, &target, 1, NULL);
    SDL_BindGPUGraphicsPipeline(pass, pipeline);
    BIND(Vertex, pass, vertex)
    BIND(Fragment, pass, fragment)
    SDL_DrawGPUPrimitives(pass, 3, 1, 0, 0);
    SDL_EndGPURenderPass(pass);
    read_back(target.texture, NULL);
}

static void dispatch(char** arguments) {
    Shader shader = load(arguments, 0, true);
    const Uint32* counts = shader.counts;
    SDL_GPUComputePipeline* pipeline = SDL_CreateGPUComputePipeline(device, &(SDL_GPUComputePipelineCreateInfo){
        shader.size, shader.code, shader.entry_point, SDL_GPU_SHADERFORMAT_SPIRV,
        counts[SAMPLERS], counts[STORAGE_TEXTURES], counts[STORAGE_BUFFERS],
        counts[WRITABLE_TEXTURES], counts[WRITABLE_BUFFERS], counts[UNIFORMS], 1, 1, 1, 0});
    CHECK(pipeline);
    SDL_GPUStorageTextureReadWriteBinding textures[MAX_SLOTS] = {0};
    SDL_GPUStorageBufferReadWriteBinding buffers[MAX_SLOTS] = {0};
    for (int slot = 0; slot < MAX_SLOTS; slot++) {
        textures[slot].texture = make_texture(SDL_GPU_TEXTUREUSAGE_COMPUTE_STORAGE_WRITE, 0);
        buffers[slot].buffer = make_buffer(SDL_GPU_BUFFERUSAGE_COMPUTE_STORAGE_WRITE, 0);
    }
    SDL_GPUComputePass* pass =
        SDL_BeginGPUComputePass(commands, textures, counts[WRITABLE_TEXTURES], buffers, counts[WRITABLE_BUFFERS]);
    SDL_BindGPUComputePipeline(pass, pipeline);
    BIND(Compute, pass, shader)
    SDL_DispatchGPUCompute(pass, 1, 1, 1);
    SDL_EndGPUComputePass(pass);
    for (Uint32 slot = 0; slot < counts[WRITABLE_TEXTURES]; slot++) read_back(textures[slot].texture, NULL);
    for (Uint32 slot = 0; slot < counts[WRITABLE_BUFFERS]; slot++) read_back(NULL, buffers[slot].buffer);
}

int main(int count, char** arguments) {
    const bool draws = count > 1 && SDL_strcmp(arguments[1], "draw") == 0;
    CHECK(count == 2 + SHADER_ARGUMENTS * (draws ? 2 : 1));
    SDL_SetHint(SDL_HINT_VIDEO_DRIVER, "offscreen");
    SDL_SetHint(SDL_HINT_ASSERT, "abort");
    CHECK(SDL_Init(SDL_INIT_VIDEO));
    CHECK(device = SDL_CreateGPUDevice(SDL_GPU_SHADERFORMAT_SPIRV, true, "vulkan"));
    CHECK(commands = SDL_AcquireGPUCommandBuffer(device));
    (draws ? draw : dispatch)(arguments + 2);
    CHECK(SDL_SubmitGPUCommandBuffer(commands) && SDL_WaitForGPUIdle(device));
    printf("[");
    for (int i = 0; i < result_count * FLOATS; i += 4) {
        const float* four = (float*)SDL_MapGPUTransferBuffer(device, results[i / FLOATS], false) + i % FLOATS;
        printf("%s[%g, %g, %g, %g]", i ? ", " : "", four[0], four[1], four[2], four[3]);
    }
    printf("]\n");
    return 0;
}
