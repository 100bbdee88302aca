// Whether a call on plain tensors must be recorded. Asking in Python costs a tenth of a small call.
#include "torch.h"

namespace calls {
namespace {

class MayNeedDerivative {
public:
    explicit MayNeedDerivative(PyObject* any_requires_grad)
        : any_requires_grad_(Object::shared(any_requires_grad)) {}

    bool operator()(PyObject* args) const {
        return (records_() && is_true(Object(PyObject_Call(any_requires_grad_, args, nullptr)))) ||
               dual_level_(0);
    }

private:
    Object any_requires_grad_;
    bool (*const records_)() = torch().library.find<bool()>("aoti_torch_grad_mode_is_enabled");
    // Python's own record of forward mode misses a level that a compiled graph opens.
    std::shared_ptr<void> (*const dual_level_)(uint64_t) =
        torch().library.find<std::shared_ptr<void>(uint64_t)>(
            "_ZN5torch8autograd14ForwardADLevel14try_get_by_idxEm");
};

// The fields of `_Shortcut` in core/prepared.py.
struct Shortcut {
    explicit Shortcut(PyObject* fields)
        : run(attribute(fields, "run")),
          otherwise(attribute(fields, "otherwise")),
          is_plain(attribute(fields, "is_plain")),
          may_need_derivative(attribute(fields, "any_requires_grad")) {}

    Object operator()(PyObject* keys_and_args, PyObject* kwargs) const {
        const Object keys(PyObject_CallMethodObjArgs(item(keys_and_args, 0), raw_repr, nullptr));
        const Object args(PyTuple_GetSlice(keys_and_args, 1, PyTuple_Size(keys_and_args)));
        const bool is_short =
            is_true(Object(PyObject_CallFunctionObjArgs(is_plain, static_cast<PyObject*>(keys), nullptr))) &&
            !may_need_derivative(args);
        return Object(is_short ? PyObject_Call(run, args, kwargs)
                               : PyObject_Call(otherwise, keys_and_args, kwargs));
    }

    Object run, otherwise, is_plain;
    MayNeedDerivative may_need_derivative;
    Object raw_repr{PyUnicode_InternFromString("raw_repr")};
};

}  // namespace

CALLS_EXPORT PyObject* calls_may_need_derivative(PyObject* any_requires_grad) {
    return for_python([&] {
        return builtin([test = MayNeedDerivative(any_requires_grad)](PyObject* args, PyObject*) {
            return Object(PyBool_FromLong(test(args)));
        });
    });
}

CALLS_EXPORT PyObject* calls_shortcut(PyObject* fields) {
    return for_python([&] { return builtin(Shortcut(fields)); });
}

}  // namespace calls
