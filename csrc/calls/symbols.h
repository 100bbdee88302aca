// Functions of a library that the process has loaded already.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace calls {

class Symbols {
public:
    explicit Symbols(const char* library)
        : name_(library), handle_(dlopen(library, RTLD_LAZY | RTLD_NOLOAD)) {
        if (!handle_) throw std::runtime_error(name_ + " is not loaded");
    }

    template <class Function>
    Function* find_if_present(const char* symbol) const {
        return reinterpret_cast<Function*>(dlsym(handle_, symbol));
    }

    template <class Function>
    Function* find(const char* symbol) const {
        if (Function* found = find_if_present<Function>(symbol)) return found;
        throw std::runtime_error(name_ + " lacks " + symbol);
    }

private:
    std::string name_;
    void* handle_;
};

}  // namespace calls
