// A reference to a callable. Code that takes one is compiled once, and not once for each lambda.
#pragma once

namespace ascend_ops {

template <class Signature>
class FunctionRef;

// It neither copies the callable nor allocates, so use it only as a parameter.
template <class... Parameters>
class FunctionRef<void(Parameters...)> {
public:
    template <class Callable>
    FunctionRef(const Callable& callable)
        : callable_(&callable), call_([](const void* erased, Parameters... arguments) {
              (*static_cast<const Callable*>(erased))(arguments...);
          }) {}

    void operator()(Parameters... arguments) const { call_(callable_, arguments...); }

private:
    const void* callable_;
    void (*call_)(const void*, Parameters...);
};

}  // namespace ascend_ops
