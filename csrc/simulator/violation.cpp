#include <cstdarg>
#include <cstdio>

#include "core.h"

namespace simulator {
namespace {

std::string described(const char* format, va_list arguments) {
    char what[400], message[600];
    std::vsnprintf(what, sizeof(what), format, arguments);
    const Core* core = Core::running;
    if (!core) return what;
    std::snprintf(message, sizeof(message), "kernel %s, %s core %u, %s: %s", core->launch->kernel.name,
                  core->identity.unit == Unit::kCube ? "cube" : "vector", core->identity.index,
                  core->instruction, what);
    return message;
}

}  // namespace

void fail(Fault kind, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const std::string message = described(format, arguments);
    va_end(arguments);
    if (!strict) observer(kind, message.c_str());
    throw Violation(message);
}

void flag(Fault kind, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const std::string message = described(format, arguments);
    va_end(arguments);
    if (strict) throw Violation(message);
    observer(kind, message.c_str());
}

}  // namespace simulator
