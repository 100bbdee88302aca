// Checks the shared vector, conversion, batch and thread helpers against scalar code.
#include <vector>

#include "abi.h"
#include "batch.h"
#include "buffer.h"
#include "claims.h"
#include "half.h"
#include "operands.h"
#include "parallel.h"

using namespace ascend_ops;

template <class T>
void check_lanes() {
    constexpr int N = kLanes<T>, stride = N + 3;
    std::vector<T> data(N * stride), copy(N * stride);
    for (int i = 0; i < N * stride; ++i) data[i] = T(i + 1);
    Vec<T> rows[N], columns[N];
    for (int r = 0; r < N; ++r) rows[r] = load(&data[r * stride]);
    const Vec<T> a = rows[0], b = rows[1];
    const auto [low, high] = interleave(a, b);
    const auto [even, odd] = deinterleave(low, high);
    CHECK(!any(even != a) && !any(odd != b) && horizontal_sum(a) == N * (N + 1) / 2);
    CHECK(shift_up(a, b)[0] == a[N - 1] && shift_up(a, b)[N - 1] == b[N - 2]);
    CHECK(!any(larger(a, -a) != a) && !any(larger(-a, a) != a));
    CHECK(horizontal_sums<2>(rows)[1] == horizontal_sum(b));
    transpose(rows);
    load_transposed(data.data(), stride, columns);
    store_transposed(copy.data(), stride, columns);
    for (int i = 0; i < N; ++i) {
        CHECK(any(lane_numbers<T>() == broadcast(T(i))) && reverse(a)[i] == a[N - 1 - i]);
        CHECK((i < N / 2 ? low : high)[2 * i % N] == a[i] && (i < N / 2 ? low : high)[2 * i % N + 1] == b[i]);
        CHECK(multiply_add(-a, b, a)[i] == a[i] - a[i] * b[i] && sqrt(a * a)[i] == a[i]);
        CHECK(abs(-a)[i] == a[i] && copysign(a, -b)[i] == -a[i]);
        for (int c = 0; c < N; ++c) {
            const T value = data[i * stride + c];
            CHECK(rows[c][i] == value && columns[c][i] == value && copy[i * stride + c] == value);
        }
    }
    for (int count = 0; count <= N; ++count) {
        const std::vector<T> exact(data.begin(), data.begin() + count);
        std::vector<T> stored(N + 1, T(-1));
        const Vec<T> loaded = load_partial(exact.data(), count);
        store_partial(stored.data(), a, count);
        for (int i = 0; i < N; ++i) CHECK(loaded[i] == (i < count ? a[i] : 0));
        for (int i = 0; i <= N; ++i) CHECK(stored[i] == (i < count ? a[i] : -1));
    }
    const Vec<T> near_one = broadcast(1 + std::numeric_limits<T>::epsilon());
    CHECK(any(multiply_add(near_one, near_one, -(near_one * near_one)) != 0) == kFusedMultiplyAdd);
}

// Every value, and the floats at and on both sides of every tie.
template <class Half>
void check_half(int fraction_bits, int bias) {
    constexpr int N = kLanes<float>;
    const int infinity = (2 * bias + 1) << fraction_bits;
    const auto value_of = [&](int bits) {
        const int exponent = bits >> fraction_bits, fraction = bits - (exponent << fraction_bits);
        const int significand = fraction + ((exponent > 0) << fraction_bits);
        return std::ldexp(double(significand), std::max(exponent, 1) - bias - fraction_bits);
    };
    const auto narrows_to = [](float value, int bits) {
        Half stored[N];
        store_as(stored, broadcast(-value));
        return convert<Half>(value).bits == bits && stored[N - 1].bits == (bits | 0x8000);
    };
    for (int bits = 0; bits < infinity; ++bits) {
        Half negative[N];
        std::fill_n(negative, N, Half{uint16_t(bits | 0x8000)});
        CHECK(convert<double>(Half{uint16_t(bits)}) == value_of(bits));
        CHECK(load_as<float>(negative)[N - 1] == -value_of(bits) &&
              load_as<double>(negative)[1] == -value_of(bits));
        const float tie = float((value_of(bits) + value_of(bits + 1)) / 2);
        CHECK(narrows_to(float(value_of(bits)), bits) && narrows_to(tie, bits + bits % 2));
        CHECK(narrows_to(std::nextafter(tie, 0.0f), bits) &&
              narrows_to(std::nextafter(tie, INFINITY), bits + 1));
    }
    CHECK(narrows_to(INFINITY, infinity) && convert<float>(Half{uint16_t(infinity)}) == INFINITY);
    CHECK(std::isnan(convert<float>(convert<Half>(bit_cast<float>(0x7fffffff)))));
    CHECK(std::isnan(convert<float>(convert<Half>(bit_cast<float>(0x7f800001)))));
}

void check_batches_and_threads() {
    const int64_t sizes[] = {3, 1, 4, 5}, dense[] = {20, 7, 5, 1}, broadcast[] = {2, 9, 0, 0};
    const Batch<2> batch(4, sizes, {dense, broadcast});
    CHECK(batch.rank == 2 && batch.count() == 60);
    std::vector<int> visits(60);
    parallel_ranges(60, 1, 7, [&](int64_t begin, int64_t end) {
        for (BatchCursor<2> cursor(batch, begin); begin < end; ++begin, cursor.next()) {
            CHECK(cursor.offset(0) == begin && cursor.offset(1) == begin / 20 * 2);
            ++visits[begin];
        }
    });
    parallel_for(60, 7, [&](int64_t task, int) { ++visits[task]; });
    parallel_claims(60, 1, 7, [&](Claims claims) {
        claims.for_each(batch, [&](const BatchCursor<2>& cursor) { ++visits[cursor.offset(0)]; });
    });
    CHECK(std::count(visits.begin(), visits.end(), 3) == 60);
    const auto exhaust = [] { parallel_for(4, 2, [](int64_t, int) { Buffer<float>{SIZE_MAX / 2}; }); };
    CHECK(guarded(exhaust) == Status::OutOfMemory);
}

int main() {
    check_lanes<float>();
    check_lanes<double>();
    check_half<Float16>(10, 15);
    check_half<BFloat16>(7, 127);
    check_batches_and_threads();
}
