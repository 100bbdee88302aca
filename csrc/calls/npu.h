// What a prepared call needs from torch_npu.
#pragma once

#include "launches.h"
#include "torch.h"

namespace calls::npu {

// How the tensor's memory is laid out, as an aclFormat.
int64_t format_of(const Tensor& tensor);

// Whether the device's current stream is being captured into a graph.
bool is_capturing(int device);

// Puts the launches on the device's current stream, as one task of torch_npu's queue.
void enqueue(int device, std::shared_ptr<const Launches> launches, std::vector<char*> buffers);

}  // namespace calls::npu
