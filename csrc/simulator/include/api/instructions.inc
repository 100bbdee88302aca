// The elementwise vector instructions, from the manual: a row declares one, checks it, computes it and prices it.
//
//   ROW(name, form, types on both chips, further types on the 950, cycles a repeat on A2, and on the 950, value)
//
// The value is of one lane: `a` and `b` are the sources, and `c` is the target's old value. Cycles are for
// float; kSlow divides or takes a power, and kIntegersHalved is 1 for floats and 2 for integers.

// clang-format off
ROW(Add,         BINARY, kNumbers,  kUnsigned | kBf16, 1,     kIntegersHalved, a + b)
ROW(Sub,         BINARY, kNumbers,  kUnsigned | kBf16, 1,     kIntegersHalved, a - b)
ROW(Mul,         BINARY, kNumbers,  kUnsigned | kBf16, 1,     kIntegersHalved, a * b)
ROW(Div,         BINARY, kFloats,   kNone,             kSlow, kSlow,           divided(a, b, numerics))
ROW(Max,         BINARY, kNumbers,  kUnsigned | kBf16, 1,     1,               larger(a, b))
ROW(Min,         BINARY, kNumbers,  kUnsigned | kBf16, 1,     1,               smaller(a, b))
ROW(And,         BINARY, kShorts,   kIntegers,         1,     1,               a & b)
ROW(Or,          BINARY, kShorts,   kIntegers,         1,     1,               a | b)
ROW(AddRelu,     BINARY, kFloats | kInt16, kNone,      1,     2,               rectified(a + b))
ROW(SubRelu,     BINARY, kFloats | kInt16, kNone,      1,     2,               rectified(a - b))
ROW(MulAddDst,   BINARY, kFloats,   kNone,             cost::MULTIPLY_ADD_REPEAT_2201, cost::MULTIPLY_ADD_REPEAT_3510, product_sum(a, b, c, numerics))
ROW(FusedMulAdd, BINARY, kFloats,   kNone,             1,     cost::MULTIPLY_ADD_REPEAT_3510, product_sum(a, c, b, numerics))
ROW(Adds,        SCALAR, kNumbers,  kUnsigned | kBf16, 1,     kIntegersHalved, a + b)
ROW(Muls,        SCALAR, kNumbers,  kUnsigned | kBf16, 1,     kIntegersHalved, a * b)
ROW(Maxs,        SCALAR, kNumbers,  kUnsigned | kBf16, 1,     1,               larger(a, b))
ROW(Mins,        SCALAR, kNumbers,  kUnsigned | kBf16, 1,     1,               smaller(a, b))
ROW(Axpy,        SCALAR, kFloats,   kNone,             1,     1,               product_sum(a, b, c, numerics))
ROW(LeakyRelu,   SCALAR, kFloats,   kNone,             1,     1,               a > 0 ? a : a * b)
ROW(ShiftLeft,   SCALAR, kIntegers, kNone,             1,     1,               shifted_left<T>(a, b))
ROW(ShiftRight,  SCALAR, kIntegers, kNone,             1,     1,               int64_t{a} >> b)
ROW(Abs,         UNARY,  kFloats,   kInt16 | kInt32,   1,     kIntegersHalved, std::abs(a))
ROW(Relu,        UNARY,  kFloats | kInt32, kNone,      1,     1,               rectified(a))
ROW(Not,         UNARY,  kShorts,   kIntegers,         1,     1,               ~a)
ROW(Sqrt,        UNARY,  kFloats,   kNone,             kSlow, kSlow,           root(a, numerics))
ROW(Exp,         UNARY,  kFloats,   kNone,             kSlow, kSlow,           std::exp(a))
ROW(Ln,          UNARY,  kFloats,   kNone,             kSlow, kSlow,           std::log(a))
ROW(Reciprocal,  UNARY,  kFloats,   kNone,             1,     kSlow,           1 / a)
ROW(Rsqrt,       UNARY,  kFloats,   kNone,             1,     kSlow,           1 / std::sqrt(a))
ROW(Floor,       LIBRARY, kFloats,  kNone,             1,     2,               std::floor(a))
ROW(Ceil,        LIBRARY, kFloats,  kNone,             1,     2,               std::ceil(a))
// clang-format on
