// What the two halves of the stand-in share.
#pragma once

#include <string>

namespace stand_in {

inline thread_local int current_device = -1, last_error = 0;
inline thread_local std::string recent_message;

inline int refuse(int status, std::string message) {
    recent_message = std::move(message);
    return last_error = status;
}

template <typename T, typename U>
int give(T* result, U value) {
    *result = static_cast<T>(value);
    return 0;
}

// The device of a call that needs a context. A thread that has none opens the default device.
int device_in_use();

// The status of a call that the runtime forbids while any stream is being captured.
int unless_capturing();

}  // namespace stand_in
