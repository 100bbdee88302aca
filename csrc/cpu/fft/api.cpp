#include "api.h"

#include "../buffer.h"
#include "../tensor.h"
#include "axes.h"

namespace ascend_ops::fft {
namespace {

template <class T>
void run(TensorView input, Arguments& arguments, int threads) {
    const TensorView window = arguments.tensor(), output = arguments.tensor();
    const bool is_real = arguments.integer();
    std::vector<Step> steps(arguments.integer());
    for (Step& step : steps) {
        step.kind = Kind(arguments.integer());
        step.axis = arguments.integer();
        step.n = arguments.integer();
    }
    for (Step& step : steps) step.scale = arguments.real();

    std::vector<Axis> axes(input.rank());
    int64_t output_values = output_parts(steps.back().kind);
    for (int64_t axis = 0; axis < input.rank(); ++axis) {
        axes[axis] = {input.size(axis), input.stride(axis) * (is_real ? 1 : 2), output_values, 0};
        output_values *= output.size(axis);
    }
    advise_huge_pages(output.data(), output_values * sizeof(T));
    const auto values = [](TensorView tensor) { return reinterpret_cast<T*>(tensor.data()); };
    run_steps<T>({values(input), values(window), values(output), is_real, std::move(axes), std::move(steps)},
                 threads);
}

}  // namespace
}  // namespace ascend_ops::fft

CPU_ENTRY(cpu_fft) {
    using namespace ascend_ops;
    return guarded([&] {
        Arguments arguments(description, data);
        const TensorView input = arguments.tensor();
        (input.dtype() == Dtype::Float64 ? fft::run<double> : fft::run<float>)(input, arguments, threads);
    });
}
