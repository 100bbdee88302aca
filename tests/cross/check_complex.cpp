// Checks cpu_complex bit for bit, for every pair of layouts.
#include "elementwise/api.h"
#include "operands.h"

using namespace ascend_ops;

template <class Word>
void check(Dtype dtype) {
    for (const auto& [rows, columns] : kShapes) {
        auto imags = in_every_layout<Word>(dtype, rows, columns);
        for (auto& real : in_every_layout<Word>(dtype, rows, columns)) {
            for (auto& imag : imags) {
                std::vector<Word> out(2 * rows * columns);
                CHECK(Call().matrix(real).matrix(imag).tensor(out.data(), dtype).run(cpu_complex, 2));
                for (int64_t i = 0; i < rows * columns; ++i) {
                    CHECK(out[2 * i] == real(i / columns, i % columns) &&
                          out[2 * i + 1] == imag(i / columns, i % columns));
                }
            }
        }
    }
}

int main() {
    check<uint16_t>(Dtype::Float16);
    check<uint32_t>(Dtype::Float32);
    check<uint64_t>(Dtype::Float64);
}
