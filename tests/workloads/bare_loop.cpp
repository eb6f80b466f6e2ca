// Compiles each variant of a list with libshaderc, in warm processes, and keeps nothing.
// usage: bare_loop VARIANTS.tsv PROCESSES
// A line is: source, Vulkan minor version, 1 to optimise, then NAME=VALUE defines.

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <shaderc/shaderc.hpp>
#include <sstream>

static std::string read_source(const std::string& name) {
    std::ostringstream text;
    text << std::ifstream("shaders/" + name).rdbuf();
    return text.str();
}

struct Includer : shaderc::CompileOptions::IncluderInterface {
    struct File {
        std::string name, text;
        shaderc_include_result result;
    };
    shaderc_include_result* GetInclude(const char* name, shaderc_include_type, const char*, size_t) override {
        auto* file = new File{name, read_source(name), {}};
        file->result = {file->name.data(), file->name.size(), file->text.data(), file->text.size(), file};
        return &file->result;
    }
    void ReleaseInclude(shaderc_include_result* result) override { delete static_cast<File*>(result->user_data); }
};

static int compile_share(const char* list, int share, int shares) {
    shaderc::Compiler compiler;
    std::ifstream lines(list);
    int number = 0;
    for (std::string line, source, minor, optimize, define; std::getline(lines, line);) {
        if (number++ % shares != share) continue;
        std::istringstream fields(line);
        for (auto* field : {&source, &minor, &optimize}) std::getline(fields, *field, '\t');
        shaderc::CompileOptions options;
        options.SetIncluder(std::make_unique<Includer>());
        options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_0 | std::stoi(minor) << 12);
        if (optimize == "1") options.SetOptimizationLevel(shaderc_optimization_level_performance);
        while (std::getline(fields, define, '\t')) {
            options.AddMacroDefinition(define.substr(0, define.find('=')), define.substr(define.find('=') + 1));
        }
        auto result = compiler.CompileGlslToSpv(read_source(source), shaderc_compute_shader, source.c_str(), options);
        if (result.GetCompilationStatus() != shaderc_compilation_status_success) return 1;
    }
    return 0;
}

int main(int, char** argv) {
    const int shares = std::stoi(argv[2]);
    for (int share = 0; share < shares; share++) {
        if (fork() == 0) return compile_share(argv[1], share, shares);
    }
    int failed = 0;
    for (int status; wait(&status) > 0;) failed |= status != 0;
    return failed;
}
