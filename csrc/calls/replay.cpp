// Runs a prepared call: allocates, finds the addresses, and launches.
#include <algorithm>
#include <cstring>

#include "module.h"
#include "npu.h"

namespace calls {
namespace {

std::string text(PyObject* string) { return checked(PyUnicode_AsUTF8AndSize(string, nullptr)); }

template <class Visit>
void each(PyObject* sequence, const Visit& visit) {
    const Object tuple(PySequence_Tuple(sequence));
    for (Py_ssize_t i = 0, count = PyTuple_Size(tuple); i < count; ++i) visit(item(tuple, i));
}

// From the leading fields of `Launch` in core/program.py, and of its views.
Launch launch_of(PyObject* fields, PyObject* entries) {
    Launch launch;
    launch.entry = reinterpret_cast<void*>(integer(Object(PyObject_GetItem(entries, item(fields, 0)))));
    each(item(fields, 1), [&](PyObject* cores) { launch.cores.push_back(integer(cores)); });
    char* bytes;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(item(fields, 2), &bytes, &size)) throw PythonError{};
    launch.words.resize((size + 7) / 8);
    std::memcpy(launch.words.data(), bytes, size);
    each(item(fields, 3), [&](PyObject* view) {
        launch.operands.push_back(view == Py_None ? Operand{-1, 0}
                                                  : Operand{integer(item(view, 0)), integer(item(view, 1))});
    });
    if (launch.operands.size() > kMostOperands)
        throw std::logic_error(text(item(fields, 0)) + " has too many operands");
    return launch;
}

// Where a buffer comes from: an argument's position, a constant, or a function with its arguments and
// keywords.
struct Source {
    explicit Source(PyObject* given) : object(Object::shared(given)) {
        if (PyLong_Check(given)) {
            position = integer(given);
        } else if (!PyTuple_Check(given)) {
            address = reinterpret_cast<char*>(integer(attribute(given, "address")));
        }
    }

    Object buffer(PyObject* args) const {
        if (address) return Object::shared(object);
        if (position >= 0) return Object::shared(item(args, position));
        return Object(PyObject_Call(item(object, 0), item(object, 1), item(object, 2)));
    }

    Object object;
    int64_t position = -1;
    char* address = nullptr;
};

Object tuple_of(const std::vector<Object>& objects, size_t count) {
    Object tuple(PyTuple_New(count));
    for (size_t i = 0; i < count; ++i) PyTuple_SetItem(tuple, i, Object::shared(objects[i]).release());
    return tuple;
}

// The fields of `Replay` in core/cache.py.
class Replay {
public:
    static void* operator new(size_t bytes) { return kept.allocate(bytes); }
    static void operator delete(void* memory, size_t bytes) { kept.deallocate(memory, bytes); }

    explicit Replay(PyObject* fields)
        : outputs_(integer(attribute(fields, "outputs"))),
          before_(attribute(fields, "before")),
          after_(attribute(fields, "after")),
          threads_(attribute(fields, "threads")),
          npu_(integer(attribute(fields, "npu"))) {
        each(attribute(fields, "sources"), [&](PyObject* source) { sources_.emplace_back(source); });
        const Object entries = attribute(fields, "entries");
        Launches launches{text(attribute(fields, "name"))};
        each(attribute(fields, "launches"),
             [&](PyObject* one) { launches.list.push_back(launch_of(one, entries)); });
        launches_ = std::allocate_shared<Launches>(std::pmr::polymorphic_allocator<Launches>(&kept),
                                                   std::move(launches));
    }

    Object operator()(PyObject* args, PyObject* kwargs) const {
        std::vector<Object> buffers;
        buffers.reserve(sources_.size());
        if (PyObject* into = kwargs ? PyDict_GetItem(kwargs, into_) : nullptr)
            each(into, [&](PyObject* output) { buffers.push_back(Object::shared(output)); });
        while (buffers.size() < sources_.size()) buffers.push_back(sources_[buffers.size()].buffer(args));
        run_step(before_, buffers);

        std::vector<char*> addresses(sources_.size());
        for (size_t i = 0; i < sources_.size(); ++i) {
            if ((addresses[i] = sources_[i].address)) continue;
            addresses[i] = static_cast<char*>(read(torch().data, tensor_of(buffers[i])));
        }
        npu_ >= 0 ? npu::enqueue(npu_, launches_, std::move(addresses)) : run_on_cpu(addresses);

        run_step(after_, buffers);
        return outputs_ == 1 ? std::move(buffers[0]) : tuple_of(buffers, outputs_);
    }

private:
    static void run_step(PyObject* step, const std::vector<Object>& buffers) {
        if (step != Py_None) Object(PyObject_Call(step, tuple_of(buffers, buffers.size()), nullptr));
    }

    void run_on_cpu(const std::vector<char*>& buffers) const {
        using Entry = int32_t(const int64_t*, void* const*, int32_t);
        const int32_t threads = integer(Object(PyObject_CallNoArgs(threads_)));
        const auto fails = [&](const Launch& launch) {
            return reinterpret_cast<Entry*>(launch.entry)(launch.description(0),
                                                          launch.addresses(buffers).data(), threads);
        };
        if (const WithoutGil released; std::none_of(launches_->list.begin(), launches_->list.end(), fails))
            return;
        PyErr_SetString(PyExc_MemoryError, (launches_->name + ": could not allocate scratch memory").c_str());
        throw PythonError{};
    }

    std::pmr::vector<Source> sources_{&kept};
    size_t outputs_;  // the first buffers
    std::shared_ptr<const Launches> launches_;
    Object before_, after_, threads_;
    int npu_;
    Object into_{PyUnicode_InternFromString("into")};
};

}  // namespace

Object make_replay(PyObject* fields) { return builtin(Replay(fields)); }

}  // namespace calls
