// The kernels of a program under the command, and their launches. The command compiles a kernel once for each
// unit, with that unit's macros, so each core must run the code that was compiled for it.
#include <array>
#include <optional>
#include <utility>

#include "host/program.h"

namespace simulator {
namespace {

struct Registered {
    KernelCode on_cube = nullptr, on_vector = nullptr;
    uint8_t cubes = 0, vectors = 0;
};

thread_local std::optional<std::array<dim3, 3>> next_settings;

Registered& registered(const KernelKey& key) {
    static std::map<std::pair<int, std::string>, Registered> kernels;
    return kernels[{key.file, key.signature}];
}

void run(Program& program, const Kernel& kernel, Callback body) {
    std::vector<SimulatorRange> views;
    for (const auto& [address, range] : program.allocations) views.push_back(range);
    try {
        const Watch watch(program.call.memory);
        run_launch(program.call, kernel, views.data(), views.size(), body);
    } catch (const Violation&) {
        return;
    }
    record_launch(kernel, program.call.report);
}

}  // namespace

void register_kernel(const KernelKey& key, const Compilation& compilation, KernelCode code) {
    Registered& kernel = registered(key);
    if (compilation.for_vector || !kernel.on_vector) {
        kernel.cubes = compilation.cubes;
        kernel.vectors = compilation.vectors;
    }
    if (compilation.for_cube) kernel.on_cube = code;
    if (compilation.for_vector) kernel.on_vector = code;
}

void configure_launch(dim3 first, dim3 second, dim3 third) { next_settings = {first, second, third}; }

void launch_registered(const KernelKey& key, Kernel kernel, std::function<void(KernelCode)> call) {
    Program& program = Program::instance();
    const auto settings = std::exchange(next_settings, std::nullopt);
    if (!settings) return flag(Fault::kInstruction, "kernel %s is called without <<<>>>", kernel.name);
    const std::lock_guard lock(program.mutex);
    const auto [grid, second, third] = *settings;
    const Registered code = registered(key);
    const bool of_threads = !code.cubes && !code.vectors;
    kernel.cubes = code.cubes;
    kernel.vectors = of_threads ? 1 : code.vectors;
    kernel.blocks = grid.x * grid.y * grid.z;
    kernel.simt_ub_bytes = of_threads ? third.x : second.x;
    if ((kernel.cubes && !code.on_cube) || (kernel.vectors && !code.on_vector))
        return flag(Fault::kInstruction, "kernel %s is not compiled for the cores that run it", kernel.name);

    auto on_core = [&] { call(identity().unit == Unit::kCube ? code.on_cube : code.on_vector); };
    auto on_thread = [&] { call(code.on_vector); };
    auto on_all_threads = [&] { run_threads((*settings)[1], (*settings)[0], Callback::to(on_thread)); };
    run(program, kernel, of_threads ? Callback::to(on_all_threads) : Callback::to(on_core));
}

}  // namespace simulator
