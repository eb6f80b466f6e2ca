// glslang's own C interface parses the preprocessor's text output, which loses pragmas and lexes twice.
// This calls TShader::parse on the source itself.

#include <cstring>
#include <sstream>
#include <vector>

#include "SPIRV/GlslangToSpv.h"
#include "glslang/MachineIndependent/localintermediate.h"
#include "glslang/Public/ShaderLang.h"
#include "glslang/ResourceLimits/ResourceLimits.cpp"
#include "narrow_constants.h"
#include "shim.h"

enum class Debug : std::uint32_t { None, Lines, WithoutSource, Full };

enum class Dialect : std::uint32_t { Vulkan, OpenGl, Hlsl };

enum class Ending : std::uint32_t { Succeeded, ParseFailed, LinkFailed };

struct Shift {
    std::uint32_t resource;
    bool is_for_one_set;
    std::uint32_t set;
    std::uint32_t amount;
};

struct Switches {
    // Overrides the source's #version, unless it is 0.
    std::uint32_t version;
    std::uint32_t default_version;
    std::uint32_t profile;
    bool map_registers;
    bool auto_bind;
    bool auto_locations;
    bool spirv_for_opengl;
    bool needs_entry_point;
    bool only_preprocess;
    bool invert_y;
    bool nan_clamp;
    bool hlsl_offsets;
    bool hlsl_16_bit_types;
    bool hlsl_functionality1;
    bool hlsl_position_w;
    bool combines_samplers;
    bool no_storage_format;
    bool keeps_uncalled;
    bool stops_at_first_error;
    bool has_glslang_limits;
};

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
    Text source_entry;
    Text limits;
    Text processes;
    const Shift* shifts;
    std::size_t shift_count;
    Switches switches;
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

TBuiltInResource limits_of(const Job& job) {
    TBuiltInResource limits = job.switches.has_glslang_limits ? *GetDefaultResources() : glslc_limits();
    DecodeResourceLimits(&limits, job.limits.string().data());
    return limits;
}

// Debug info lists these settings in the order that they are made, which is that of glslang's own program.
void adjust(glslang::TShader& shader, const Job& job) {
    const Switches& switches = job.switches;
    if (job.entry.size > 0) shader.setEntryPoint(job.entry.string().c_str());
    if (job.source_entry.size > 0) shader.setSourceEntryPoint(job.source_entry.string().c_str());
    std::istringstream processes(job.processes.string());
    for (std::string process; std::getline(processes, process);) shader.addProcesses({process});
    for (std::size_t index = 0; index < job.shift_count; ++index) {
        const Shift& shift = job.shifts[index];
        const auto resource = static_cast<glslang::TResourceType>(shift.resource);
        if (shift.is_for_one_set) {
            shader.setShiftBindingForSet(resource, shift.amount, shift.set);
        } else {
            shader.setShiftBinding(resource, shift.amount);
        }
    }
    shader.setNoStorageFormat(switches.no_storage_format);
    if (switches.combines_samplers) shader.setTextureSamplerTransformMode(EShTexSampTransUpgradeTextureRemoveSampler);
    shader.setAutoMapBindings(switches.auto_bind);
    shader.setAutoMapLocations(switches.auto_locations);
    shader.setNanMinMaxClamp(switches.nan_clamp);
    shader.setHlslIoMapping(switches.map_registers);
    shader.setDxPositionW(switches.hlsl_position_w);
    shader.setInvertY(switches.invert_y);
    shader.setDebugInfo(job.debug >= Debug::WithoutSource);
}

// Returns the rules to parse by.
unsigned configure(glslang::TShader& shader, const Job& job) {
    if (job.dialect == Dialect::OpenGl) return EShMsgDefault;
    const Switches& switches = job.switches;
    const bool hlsl = job.dialect == Dialect::Hlsl;
    const auto client = switches.spirv_for_opengl ? glslang::EShClientOpenGL : glslang::EShClientVulkan;
    const auto vulkan = static_cast<glslang::EShTargetClientVersion>(glslang::EShTargetVulkan_1_0 | job.vulkan_minor << 12);
    shader.setEnvInput(hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, shader.getStage(), client, 100);
    shader.setEnvClient(client, switches.spirv_for_opengl ? glslang::EShTargetOpenGL_450 : vulkan);
    shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(
                                                   glslang::EShTargetSpv_1_0 | job.spirv_minor << 8));
    if (switches.hlsl_functionality1) shader.setEnvTargetHlslFunctionality1();
    unsigned rules = EShMsgSpvRules;
    if (!switches.spirv_for_opengl) rules |= EShMsgVulkanRules;
    if (hlsl) rules |= EShMsgReadHlsl;
    if (switches.hlsl_offsets) rules |= EShMsgHlslOffsets;
    if (switches.hlsl_16_bit_types) rules |= EShMsgHlslEnable16BitTypes;
    if (switches.keeps_uncalled) rules |= EShMsgKeepUncalled;
    return rules;
}

}  // namespace

extern "C" void shaderd_glslang_default_limits(Sink text) { text.write(GetDefaultTBuiltInResourceString()); }

extern "C" Ending shaderd_glslang_compile(const Job* job, Includes includes, Sink code, Sink log) {
    [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
    const TBuiltInResource limits = limits_of(*job);

    const auto stage = static_cast<EShLanguage>(job->stage);
    const std::string name = job->name.string(), preamble = job->preamble.string();
    const char* names[] = {name.c_str()};
    const int lengths[] = {static_cast<int>(job->source.size)};
    const bool debug = job->debug != Debug::None;

    glslang::TShader shader(stage);
    shader.setStringsWithLengthsAndNames(&job->source.data, lengths, names, 1);
    shader.setPreamble(preamble.c_str());
    adjust(shader, *job);
    const unsigned reporting = EShMsgDisplayErrorColumn | (job->switches.stops_at_first_error ? 0 : EShMsgCascadingErrors);
    const auto messages = static_cast<EShMessages>(configure(shader, *job) | reporting | (debug ? EShMsgDebugInfo : 0));
    Includer includer(includes);
    const bool forced = job->switches.version != 0;
    const int default_version = job->switches.default_version != 0 ? job->switches.default_version : 110;
    const int version = forced ? job->switches.version : default_version;
    const auto profile = forced ? static_cast<EProfile>(job->switches.profile) : ENoProfile;
    if (job->switches.only_preprocess) {
        std::string text;
        const bool preprocessed = shader.preprocess(&limits, version, profile, forced, false, messages, &text, includer);
        log.write(shader.getInfoLog());
        code.write(text);
        return preprocessed ? Ending::Succeeded : Ending::ParseFailed;
    }
    const bool parsed = shader.parse(&limits, version, profile, forced, false, messages, includer);
    log.write(shader.getInfoLog());
    if (!parsed) return Ending::ParseFailed;
    if (job->switches.needs_entry_point && shader.getIntermediate()->getNumEntryPoints() == 0) {
        log.write("ERROR: there is no function `" + job->entry.string() + "`; set `entry` in the manifest\n");
        return Ending::LinkFailed;
    }

    glslang::TProgram program;
    program.addShader(&shader);
    const bool linked = program.link(job->switches.keeps_uncalled ? EShMsgKeepUncalled : EShMsgDefault) && program.mapIO();
    log.write(program.getInfoLog());
    if (!linked) return Ending::LinkFailed;
    MendNarrowConstants mend;
    if (TIntermNode* root = program.getIntermediate(stage)->getTreeRoot()) root->traverse(&mend);

    if (job->dialect == Dialect::OpenGl) {
        // This SPIR-V would not be valid, and is only read for the layout.
        glslang::SpvVersion version;
        version.spv = glslang::EShTargetSpv_1_0;
        program.getIntermediate(stage)->setSpv(version);
    }
    glslang::SpvOptions options;
    options.generateDebugInfo = debug;
    options.emitNonSemanticShaderDebugInfo = job->debug >= Debug::WithoutSource;
    options.emitNonSemanticShaderDebugSource = job->debug == Debug::Full;
    spv::SpvBuildLogger logger;
    std::vector<unsigned int> words;
    glslang::GlslangToSpv(*program.getIntermediate(stage), words, &logger, &options);
    if (job->dialect != Dialect::OpenGl) log.write(logger.getAllMessages());
    code.write(words.data(), words.size() * sizeof words[0]);
    return Ending::Succeeded;
}
