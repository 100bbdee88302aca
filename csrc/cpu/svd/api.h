// In every tensor of these entry points the matrices follow each other without gaps, and each lies by rows or
// by columns.
#pragma once

#include "abi.h"

// The SVD of matrices up to 256 x 256, one in each vector lane. Tensors a, u, s and vh, of one dtype. u and
// vh are absent when only the values are wanted. An entry that is not finite, or that does not converge,
// becomes NaN.
CPU_ENTRY(cpu_svd);

// The same for eigh. Tensors a, values and vectors. Only the lower triangle of a is used.
CPU_ENTRY(cpu_eigh);

// Tensors q[..., M, K] and w[..., K, K], in float32 or float64. Replaces q by q w. w lies by columns, and the
// matrices of q may be spaced out evenly.
CPU_ENTRY(cpu_multiply_in_place);

// Tensors vectors[..., N, K], partners[..., M, K] and signs[..., K], in float32 or float64. Finds the sign of
// the first element of largest magnitude in each column of the vectors, and multiplies that column of both by
// it, in place. The partners may be absent.
CPU_ENTRY(cpu_set_signs);
