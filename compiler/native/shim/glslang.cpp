// glslang's own C interface parses the preprocessor's text output, which loses pragmas and lexes twice.
// This calls TShader::parse on the source itself.

#include <cstring>
#include <vector>

#include "SPIRV/GlslangToSpv.h"
#include "glslang/MachineIndependent/localintermediate.h"
#include "glslang/Public/ShaderLang.h"
#include "glslang/ResourceLimits/ResourceLimits.cpp"
#include "shim.h"

enum class Debug : std::uint32_t { None, Full };

enum class Dialect : std::uint32_t { Vulkan, OpenGl, Hlsl };

struct Job {
    Text source;
    Text name;
    Text preamble;
    std::uint32_t stage;
    std::uint32_t vulkan_minor;
    std::uint32_t spirv_minor;
    Debug debug;
    Dialect dialect;
    Text entry;
    // For HLSL's t, s, b and u registers.
    std::uint32_t shifts[4];
};

// Sets `name` and `text` to the header's; or leaves `name` empty, and says in `text` what went wrong.
// Both stay valid until the compile returns.
struct Includes {
    void* context;
    void (*resolve)(void* context, Text header, Text includer, bool quoted, std::size_t depth, Text* name, Text* text);
};

namespace {

class Includer : public glslang::TShader::Includer {
public:
    explicit Includer(Includes includes) : includes(includes) {}

    IncludeResult* includeLocal(const char* header, const char* includer, std::size_t depth) override {
        IncludeResult* result = resolve(header, includer, true, depth);
        quoted_failed = result->headerName.empty();
        return result;
    }

    // glslang also calls this after a quoted include failed; the answer must then be the same failure.
    IncludeResult* includeSystem(const char* header, const char* includer, std::size_t depth) override {
        bool quoted = quoted_failed;
        quoted_failed = false;
        return resolve(header, includer, quoted, depth);
    }

    void releaseInclude(IncludeResult* result) override { delete result; }

private:
    IncludeResult* resolve(const char* header, const char* includer, bool quoted, std::size_t depth) {
        Text name{"", 0}, text{"", 0};
        includes.resolve(includes.context, {header, std::strlen(header)}, {includer, std::strlen(includer)}, quoted,
                         depth, &name, &text);
        return new IncludeResult(name.string(), text.data, text.size, nullptr);
    }

    Includes includes;
    bool quoted_failed = false;
};

// Shaders can read these as gl_Max* constants, so they have the values that `glslc --show-limits` prints.
TBuiltInResource glslc_limits() {
    TBuiltInResource limits = *GetDefaultResources();
    limits.maxLights = 8;
    limits.maxTextureUnits = 2;
    limits.maxTextureCoords = 8;
    limits.maxVertexAttribs = 16;
    limits.maxVaryingFloats = 60;
    limits.maxVertexTextureImageUnits = 16;
    limits.maxTextureImageUnits = 16;
    limits.maxFragmentUniformComponents = 1024;
    limits.maxDrawBuffers = 8;
    limits.maxVertexUniformVectors = 256;
    limits.maxVaryingVectors = 15;
    limits.maxFragmentUniformVectors = 256;
    limits.maxComputeUniformComponents = 512;
    limits.maxGeometryUniformComponents = 512;
    limits.maxGeometryVaryingComponents = 60;
    limits.maxFragmentAtomicCounterBuffers = 0;
    limits.maxAtomicCounterBufferSize = 32;
    return limits;
}

// Returns the rules to parse by.
unsigned configure(glslang::TShader& shader, const Job& job) {
    if (job.dialect == Dialect::OpenGl) return EShMsgDefault;
    const bool hlsl = job.dialect == Dialect::Hlsl;
    shader.setEnvInput(hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, shader.getStage(),
                       glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, static_cast<glslang::EShTargetClientVersion>(
                                                      glslang::EShTargetVulkan_1_0 | job.vulkan_minor << 12));
    shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(
                                                   glslang::EShTargetSpv_1_0 | job.spirv_minor << 8));
    if (!hlsl) return EShMsgSpvRules | EShMsgVulkanRules;

    shader.setHlslIoMapping(true);
    shader.setAutoMapBindings(true);
    shader.setAutoMapLocations(true);
    shader.setShiftBinding(glslang::EResTexture, job.shifts[0]);
    shader.setShiftBinding(glslang::EResSampler, job.shifts[1]);
    shader.setShiftBinding(glslang::EResUbo, job.shifts[2]);
    shader.setShiftBinding(glslang::EResUav, job.shifts[3]);
    return EShMsgSpvRules | EShMsgVulkanRules | EShMsgReadHlsl;
}

}  // namespace

extern "C" bool shaderd_glslang_compile(const Job* job, Includes includes, Sink code, Sink log) {
    [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
    static const TBuiltInResource limits = glslc_limits();

    const auto stage = static_cast<EShLanguage>(job->stage);
    const std::string name = job->name.string(), preamble = job->preamble.string();
    const char* names[] = {name.c_str()};
    const int lengths[] = {static_cast<int>(job->source.size)};
    const bool debug = job->debug == Debug::Full;

    glslang::TShader shader(stage);
    shader.setStringsWithLengthsAndNames(&job->source.data, lengths, names, 1);
    shader.setPreamble(preamble.c_str());
    shader.setEntryPoint(job->entry.string().c_str());
    shader.setDebugInfo(debug);
    const auto messages = static_cast<EShMessages>(configure(shader, *job) | EShMsgCascadingErrors |
                                                   EShMsgDisplayErrorColumn | (debug ? EShMsgDebugInfo : 0));
    Includer includer(includes);
    const bool parsed = shader.parse(&limits, 110, ENoProfile, false, false, messages, includer);
    log.write(shader.getInfoLog());
    if (!parsed) return false;

    glslang::TProgram program;
    program.addShader(&shader);
    const bool linked = program.link(EShMsgDefault) && program.mapIO();
    log.write(program.getInfoLog());
    if (!linked) return false;

    if (job->dialect == Dialect::OpenGl) {
        // This SPIR-V would not be valid, and is only read for the layout.
        glslang::SpvVersion version;
        version.spv = glslang::EShTargetSpv_1_0;
        program.getIntermediate(stage)->setSpv(version);
    }
    glslang::SpvOptions options;
    options.generateDebugInfo = debug;
    options.emitNonSemanticShaderDebugInfo = debug;
    options.emitNonSemanticShaderDebugSource = debug;
    spv::SpvBuildLogger logger;
    std::vector<unsigned int> words;
    glslang::GlslangToSpv(*program.getIntermediate(stage), words, &logger, &options);
    if (job->dialect != Dialect::OpenGl) log.write(logger.getAllMessages());
    code.write(words.data(), words.size() * sizeof words[0]);
    return true;
}
