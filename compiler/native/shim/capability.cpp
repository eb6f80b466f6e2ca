// Capability names from glslang's copy of the SPIR-V header, which knows all that glslang emits.

#define SPV_ENABLE_UTILITY_CODE
#include "SPIRV/spirv.hpp11"
#include "shim.h"

extern "C" void shaderd_capability_name(std::uint32_t capability, Sink name) {
    name.write(spv::CapabilityToString(static_cast<spv::Capability>(capability)));
}
