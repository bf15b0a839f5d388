#include "runtime/journal/job_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include "runtime/journal/layout.hpp"

namespace tracefold::journal {
namespace {

constexpr std::string_view kMagic = "Tracefold journal\n";

void put_map(ByteWriter& out, const std::map<std::string, std::string>& map) {
  out.number(map.size());
  for (const auto& [name, value] : map) {
    out.text(name);
    out.text(value);
  }
}

void get_map(ByteReader& in, std::map<std::string, std::string>& map) {
  for (std::size_t left = in.count(); left > 0; --left) {
    std::string& value = map[in.text()];
    value = in.text();
  }
}

Job decode(ByteSpan file) {
  if (!as_text(file).starts_with(kMagic)) throw Error{"not a Tracefold journal"};
  if (file.size() < kMagic.size() + sizeof(std::uint64_t)) throw Error{"the file is cut short"};
  const ByteSpan content = file.first(file.size() - sizeof(std::uint64_t));
  if (ByteReader{file.subspan(content.size())}.fixed64() != spool::checksum(content, 0))
    throw Error{"the file is cut short or damaged: its checksum is wrong"};
  ByteReader in{content.subspan(kMagic.size())};
  if (const std::uint64_t version = in.number(); version != kVersion) {
    throw Error{
        fmt::format("it needs a Tracefold that reads journals of version {}; this one reads version {}",
                    version, kVersion)};
  }
  Job job{in.fixed64(), ProcessIdentity::get(in)};
  Settings& settings = job.settings;
  unpack_choice(in.blob(), settings);
  settings.folding_memory = in.number();
  for (std::string* text : {&settings.scratch, &settings.filter_path, &job.filter_text}) *text = in.text();
  Manifest& manifest = job.manifest;
  manifest.ranks = in.index(kMostRanks + 1, "the number of ranks");
  if (manifest.ranks == 0 || !settings.modes.any()) throw Error{"the job has no ranks or no mode"};
  manifest.run.command = in.texts();
  if (manifest.run.command.empty()) throw Error{"the job has no command"};
  manifest.run.mpi_library = in.text();
  manifest.run.started_at = in.number();
  get_map(in, manifest.settings);
  get_map(in, manifest.versions);
  return job;
}

std::optional<Nanoseconds> changed_at(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return static_cast<Nanoseconds>(status.st_mtime) * 1'000'000'000;
}

}  // namespace

std::filesystem::path job_path(const std::filesystem::path& directory) {
  return directory / kJournalName / kJobName;
}

void write_job(const std::filesystem::path& directory, const Job& job) {
  ByteWriter out;
  out.raw(as_bytes(kMagic));
  out.number(kVersion);
  out.fixed64(job.id);
  job.owner.put(out);
  out.blob(pack_choice(job.settings));
  out.number(job.settings.folding_memory);
  for (const std::string* text : {&job.settings.scratch, &job.settings.filter_path, &job.filter_text})
    out.text(*text);
  out.number(job.manifest.ranks);
  out.texts(job.manifest.run.command);
  out.text(job.manifest.run.mpi_library);
  out.number(job.manifest.run.started_at);
  put_map(out, job.manifest.settings);
  put_map(out, job.manifest.versions);
  out.fixed64(spool::checksum(out.bytes(), 0));
  OutputFile file{job_path(directory)};
  file.write(out.bytes());
  file.commit();
}

Job read_job(const std::filesystem::path& directory) {
  const MappedFile file{job_path(directory)};
  return naming_file(job_path(directory), [&] { return decode(file.bytes()); });
}

bool is_in_use(const std::filesystem::path& directory) {
  const std::optional<Nanoseconds> taken = changed_at(directory / kJournalName);
  if (!taken) return false;
  ProcessIdentity owner;
  try {
    owner = read_job(directory).owner;
  } catch (const Error&) {
    return owner.seems_alive(*taken);  // It may be about to write that file, or have just removed it.
  }
  // A program that has become another by exec has left its own results behind.
  return owner != ProcessIdentity::own() &&
         owner.seems_alive(changed_at(job_path(directory)).value_or(*taken));
}

}  // namespace tracefold::journal
