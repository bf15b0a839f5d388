#include "format/manifest.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "format/file.hpp"
#include "format/intrusion_json.hpp"

namespace tracefold {
namespace {

std::string utc_text(Nanoseconds since_1970) {
  const auto seconds = static_cast<std::time_t>(since_1970 / 1'000'000'000);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

/// The parser does not recurse, so depth costs only memory, as any other value does.
void check_size(std::string_view json) {
  constexpr std::size_t kMostMebibytes = 256;
  constexpr std::ptrdiff_t kMostValues = 4'000'000;
  if (json.empty()) throw Error{"the file is empty"};
  if (json.size() > kMostMebibytes << 20U)
    throw Error{"it is larger than " + std::to_string(kMostMebibytes) + " MiB"};
  const auto starts_value = [](char letter) { return letter == ',' || letter == '[' || letter == '{'; };
  if (std::ranges::count_if(json, starts_value) > kMostValues)
    throw Error{"it has more than " + std::to_string(kMostValues) + " values"};
}

}  // namespace

void write_manifest(const std::filesystem::path& path, const Manifest& manifest) {
  Json hosts = Json::array();
  for (const auto& [name, ranks] : manifest.hosts)
    hosts.push_back({{"name", name}, {"ranks", ranks.to_string()}});
  Json json{{"command", manifest.run.command},  {"started", utc_text(manifest.run.started_at)},
            {"ranks", manifest.ranks},          {"hosts", hosts},
            {"settings", manifest.settings},    {"versions", manifest.versions},
            {"files", manifest.files},          {"complete", manifest.run.complete},
            {"warnings", manifest.run.warnings}};
  json.update(json_of(manifest.run.intrusion, manifest.regions));
  if (manifest.write_time != 0) json["write_seconds"] = to_seconds(manifest.write_time);
  OutputFile file{path};
  file.write(as_bytes(json_text(json, 2) + "\n"));
  file.commit();
}

RunFacts run_facts_in(std::string_view manifest) {
  check_size(manifest);
  try {
    const auto json = nlohmann::json::parse(manifest);
    RunFacts facts;
    json.at("command").get_to(facts.command);
    json.at("complete").get_to(facts.complete);
    json.at("warnings").get_to(facts.warnings);
    facts.mpi_library = json.at("versions").value("mpi", "");
    return facts;
  } catch (const nlohmann::json::exception& error) {
    constexpr std::size_t kLongestCause = 200;  // It quotes the file.
    const std::string_view text = error.what();
    throw Error{"not a Tracefold manifest:" + std::string{text.substr(text.find(']') + 1, kLongestCause)}};
  }
}

RunFacts read_run_facts(const std::filesystem::path& manifest_path) {
  const MappedFile file{manifest_path};
  return naming_file(manifest_path, [&] { return run_facts_in(as_text(file.bytes())); });
}

}  // namespace tracefold
