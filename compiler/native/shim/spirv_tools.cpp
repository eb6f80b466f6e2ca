// The optimiser, validator and disassembler of SPIRV-Tools.

#include <sstream>
#include <vector>

#include "shim.h"
#include "source/extensions.h"
#include "spirv-tools/libspirv.hpp"
#include "spirv-tools/optimizer.hpp"

struct Module {
    const std::uint32_t* words;
    std::size_t size;
    // Below 0 for OpenGL.
    std::int32_t vulkan_minor;
};

namespace {

// The validator refuses a SPIR-V version newer than the environment's, which a target may ask for.
spv_target_env environment(const Module& module) {
    const std::uint32_t spirv_minor = module.words[1] >> 8 & 0xff;
    if (module.vulkan_minor < 0) return SPV_ENV_OPENGL_4_5;
    if (module.vulkan_minor >= 4) return SPV_ENV_VULKAN_1_4;
    if (module.vulkan_minor == 3 || spirv_minor >= 6) return SPV_ENV_VULKAN_1_3;
    if (module.vulkan_minor == 2 || spirv_minor == 5) return SPV_ENV_VULKAN_1_2;
    if (spirv_minor == 4) return SPV_ENV_VULKAN_1_1_SPIRV_1_4;
    if (module.vulkan_minor == 1 || spirv_minor >= 1) return SPV_ENV_VULKAN_1_1;
    return SPV_ENV_VULKAN_1_0;
}

spvtools::MessageConsumer errors_to(Sink log) {
    return [log](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        if (level <= SPV_MSG_ERROR) log.write(std::string(message) + "\n");
    };
}

}  // namespace

// `flags` are spirv-opt's, separated by spaces. `--preserve-interface` holds for the passes after it.
extern "C" bool shaderd_spirv_optimize(const Module* module, Text flags, Sink code, Sink log) {
    spvtools::Optimizer optimizer(environment(*module));
    optimizer.SetMessageConsumer(errors_to(log));
    std::istringstream list(flags.string());
    bool preserve_interface = false;
    spvtools::OptimizerOptions options;
    for (std::string flag; list >> flag;) {
        if (flag == "--preserve-interface") {
            preserve_interface = true;
        } else if (flag == "--preserve-bindings") {
            options.set_preserve_bindings(true);
        } else if (!optimizer.RegisterPassFromFlag(flag, preserve_interface)) {
            return false;
        }
    }
    options.set_run_validator(false);
    std::vector<std::uint32_t> words;
    if (!optimizer.Run(module->words, module->size, &words, options)) return false;
    code.write(words.data(), words.size() * sizeof words[0]);
    return true;
}

// Whatever an optional device feature permits passes: the device is not known here.
extern "C" bool shaderd_spirv_validate(const Module* module, bool before_legalization, bool name_ids, Sink log) {
    spvtools::SpirvTools tools(environment(*module));
    tools.SetMessageConsumer(errors_to(log));
    spvtools::ValidatorOptions options;
    options.SetScalarBlockLayout(true);
    options.SetWorkgroupScalarBlockLayout(true);
    options.SetAllowLocalSizeId(true);
    options.SetAllowOffsetTextureOperand(true);
    options.SetBeforeHlslLegalization(before_legalization);
    options.SetSkipBlockLayout(before_legalization);
    options.SetFriendlyNames(name_ids);
    return tools.Validate(module->words, module->size, options);
}

extern "C" bool shaderd_spirv_disassemble(const Module* module, Sink text, Sink log) {
    spvtools::SpirvTools tools(environment(*module));
    tools.SetMessageConsumer(errors_to(log));
    const std::uint32_t options = SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
    std::string assembly;
    const bool disassembled = tools.Disassemble(module->words, module->size, &assembly, options);
    text.write(assembly);
    return disassembled;
}

extern "C" bool shaderd_spirv_knows_extension(Text name) {
    const std::string text = name.string();
    spvtools::Extension extension;
    // newer-extensions.patch teaches it these two.
    return text == "SPV_EXT_ocp_microscaling_types" || text == "SPV_NV_cooperative_matrix_decode_vector" ||
           spvtools::GetExtensionFromString(text.c_str(), &extension);
}
