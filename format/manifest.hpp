// manifest.json: what was run, how, where, and whether the files hold all of it.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

struct Manifest {
  RunFacts run;
  std::map<std::string, std::string> settings;
  std::map<std::string, std::string> versions;
  std::map<std::string, RankList> hosts;
  std::size_t ranks = 0;
  std::vector<std::string> files;
  std::span<const Region> regions;
  Nanoseconds write_time = 0;  ///< 0 until the results are written.
};

void write_manifest(const std::filesystem::path& path, const Manifest& manifest);

/// Without the intrusion, whose region ids have a meaning only in the files of results.
RunFacts read_run_facts(const std::filesystem::path& manifest_path);
RunFacts run_facts_in(std::string_view manifest);

}  // namespace tracefold
