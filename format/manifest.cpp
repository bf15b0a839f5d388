#include "format/manifest.hpp"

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

RunFacts read_run_facts(const std::filesystem::path& manifest_path) {
  const MappedFile file{manifest_path};
  try {
    const auto json = nlohmann::json::parse(as_text(file.bytes()));
    RunFacts facts;
    json.at("command").get_to(facts.command);
    json.at("complete").get_to(facts.complete);
    json.at("warnings").get_to(facts.warnings);
    facts.mpi_library = json.at("versions").value("mpi", "");
    return facts;
  } catch (const nlohmann::json::exception& error) {
    const std::string_view text = error.what();
    throw Error{manifest_path.string() +
                ": not a Tracefold manifest:" + std::string{text.substr(text.find(']') + 1)}};
  }
}

}  // namespace tracefold
