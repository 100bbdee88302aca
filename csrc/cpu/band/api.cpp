#include "band/api.h"
#include "band/driver.h"

using namespace ascend_ops;

CPU_ENTRY(cpu_ssbmv) {
    Arguments arguments(description, data);
    const TensorView a = arguments.tensor(), x = arguments.tensor(), y = arguments.tensor();
    const TensorView out = arguments.tensor();
    const bool upper = arguments.integer() != 0, has_y = y.data() != nullptr;
    const double alpha = arguments.real(), beta = arguments.real();
    const BandProduct product{a, x, has_y ? y : x, out, has_y, upper, alpha, beta, threads};
    return guarded([&] {
        product.out.dtype() == Dtype::Float64 ? multiply_in<double>(product) : multiply_in<float>(product);
    });
}
