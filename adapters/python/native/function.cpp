#include "adapters/python/native/function.hpp"

#include <algorithm>
#include <array>

namespace tracefold::python {
namespace {

constinit const DescribedRegion kHidden{{}, DescribedRegion::State::Silent};

/// The code that starts a script or enters a region is no part of the program. An import is one region.
bool is_plumbing(std::string_view module, std::string_view function) {
  constexpr std::array<std::string_view, 4> kPackages{"tracefold", "scorep", "runpy", "contextlib"};
  if (std::ranges::find(kPackages, module.substr(0, module.find('.'))) != kPackages.end()) return true;
  return (module.starts_with("importlib._bootstrap") || module.starts_with("_frozen_importlib")) &&
         function != "_find_and_load";
}

long number_in(PyObject* code, const char* attribute) {
  const Owned value = attribute_of(code, attribute);
  return value ? PyLong_AsLong(value.get()) : 0;
}

bool takes_self(PyObject* code) {
  const Owned variables = attribute_of(code, "co_varnames");
  return variables && number_in(code, "co_argcount") > 0 &&
         text_in(PyTuple_GetItem(variables.get(), 0)) == "self";
}

/// What follows the module: ".CLASS:NAME" for a method, and ":NAME" for any other function, however nested.
std::string scorep_form_of(std::string_view qualified, PyObject* code) {
  const auto take_last = [&qualified] {
    const std::size_t dot = qualified.rfind('.');
    const std::string last{qualified.substr(dot + 1)};
    qualified = qualified.substr(0, dot == std::string_view::npos ? 0 : dot);
    return last;
  };
  const std::string function = take_last();
  const std::string owner = take_last();
  const bool is_method = !owner.empty() && owner != "<locals>" && takes_self(code);
  return (is_method ? "." + owner : "") + ":" + function;
}

const DescribedRegion& region_of(PyObject* code, PyObject* globals) {
  std::string name = text_in(attribute_of(code, "co_qualname").get());
  if (name.empty()) name = text_in(attribute_of(code, "co_name").get());
  const std::string file = text_in(attribute_of(code, "co_filename").get());
  std::string module = text_in(globals == nullptr ? nullptr : PyDict_GetItemString(globals, "__name__"));
  if (is_plumbing(module, name)) return kHidden;
  // The import system has two names, and which of them a rank meets first depends on its imports.
  if (module == "_frozen_importlib") module = "importlib._bootstrap";
  name = names_as_scorep ? scorep_form_of(name, code) : ":" + name;
  return host->describe({.name = (module.empty() ? file : module) + name,
                         .file = file,
                         .line = static_cast<std::uint32_t>(number_in(code, "co_firstlineno")),
                         .paradigm = Paradigm::Compiler,
                         .role = RegionRole::Function,
                         .obeys_filter = true,
                         .is_throttled = true});
}

}  // namespace

bool Function::reserve_word() {
  const bool is_new = PyUnstable_Eval_RequestCodeExtraIndex != nullptr;
  auto* const request = is_new ? PyUnstable_Eval_RequestCodeExtraIndex : _PyEval_RequestCodeExtraIndex;
  get_word = is_new ? PyUnstable_Code_GetExtra : _PyCode_GetExtra;
  set_word = is_new ? PyUnstable_Code_SetExtra : _PyCode_SetExtra;
  if (request != nullptr && word_index < 0) word_index = request(nullptr);
  return word_index >= 0;
}

Function Function::meet(PyObject* code, PyObject* globals) {
  constexpr long kGenerator = 0x20;
  constexpr long kCoroutine = 0x80;
  constexpr long kAsyncGenerator = 0x200;
  const ExceptionAside aside;
  try {
    const bool suspends = (number_in(code, "co_flags") & (kGenerator | kCoroutine | kAsyncGenerator)) != 0;
    const Word word = address_of(&region_of(code, globals)) | (suspends ? kSuspends : 0);
    set_word(code, word_index, std::bit_cast<void*>(word));
    return Function{word};
  } catch (const std::bad_alloc&) {
    return Function{address_of(&kHidden)};
  }
}

}  // namespace tracefold::python
