#include "band/api.h"
#include "band/driver.h"

using namespace ascend_ops;

Status cpu_ssbmv(const int64_t* a, const int64_t* x, const int64_t* y, const int64_t* out, double alpha,
                 double beta, int32_t upper, int32_t threads) {
    const BandProduct product{TensorView(a),   TensorView(x), TensorView(y ? y : x),
                              TensorView(out), y != nullptr,  upper != 0,
                              alpha,           beta,          threads};
    return guarded([&] {
        product.out.dtype() == Dtype::Float64 ? multiply_in<double>(product) : multiply_in<float>(product);
    });
}
