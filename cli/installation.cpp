#include "cli/installation.hpp"

#include <fstream>

#include "format/json_output.hpp"
#include "model/error.hpp"

namespace tracefold::cli {
namespace {

std::filesystem::path prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace

std::filesystem::path installed(const std::filesystem::path& relative) {
  std::filesystem::path path = prefix() / relative;
  if (!std::filesystem::exists(path))
    throw Error{"this installation is not whole: " + path.string() + " is missing"};
  return path;
}

std::filesystem::path python_packages() {
  const std::filesystem::path folder = prefix() / kPythonFolder;
  return std::filesystem::exists(folder / "tracefold/_native.abi3.so") ? folder : "";
}

bool has_adapter(const std::string& name) {
  return std::filesystem::exists(prefix() / "lib/tracefold" / (name + ".so"));
}

std::vector<std::string> built_mpi_libraries() {
  std::vector<std::string> names{"openmpi", "mpich"};
  std::erase_if(names, [](const std::string& name) { return !has_adapter(name); });
  return names;
}

std::vector<LeftOutPart> left_out_parts() {
  const std::filesystem::path path = installed("lib/tracefold/left-out.json");
  std::vector<LeftOutPart> parts;
  try {
    for (const Json& part : Json::parse(std::ifstream{path}))
      parts.push_back({part.at("name"), part.at("reason"), part.at("missing")});
  } catch (const Json::exception&) {
    throw Error{"this installation is not whole: " + path.string() + " is damaged"};
  }
  return parts;
}

}  // namespace tracefold::cli
