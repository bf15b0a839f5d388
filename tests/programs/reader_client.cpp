// A user of <tracefold/reader.hpp>. "print RUN TABLE" gives JSON lines; "check RUN" tries the promises on
// lifetimes, threads and errors.
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <tracefold/reader.hpp>

namespace {

using namespace tracefold::reader;

#define EXPECT(condition) \
  if (!(condition)) std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), std::exit(9)

void print_text(std::string_view text) {
  std::putchar('"');
  for (const char letter : text) {
    const bool is_escaped = letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ';
    std::printf(is_escaped ? "\\u%04x" : "%c", letter);
  }
  std::putchar('"');
}

void print(Rows rows) {
  for (const Row& row : rows) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      const Field field = row.at(index);
      std::putchar(index == 0 ? '{' : ',');
      print_text(field.name());
      std::putchar(':');
      switch (field.type()) {
        case Type::Unknown: std::printf("null"); break;
        case Type::Flag: std::printf(field.flag() ? "true" : "false"); break;
        case Type::Integer: std::printf("%s", std::to_string(field.integer()).c_str()); break;
        case Type::Unsigned: std::printf("%s", std::to_string(field.unsigned_integer()).c_str()); break;
        case Type::Real: std::printf("%.17g", field.number()); break;
        case Type::Text: print_text(field.text()); break;
      }
    }
    std::puts("}");
  }
}

template <class Action>
bool fails_with(std::string_view words, Action action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string_view{error.what()}.find(words) != std::string_view::npos;
  }
  return false;
}

std::int64_t count_of(Rows rows) { return std::distance(rows.begin(), rows.end()); }

void check_lifetimes(const char* path) {
  const std::int64_t events = Run{path}.facts()["events"].integer();
  std::vector<Row> kept;
  for (const Row& event : Run{path}.events()) kept.push_back(event);
  EXPECT(static_cast<std::int64_t>(kept.size()) == events);
  EXPECT(kept.front()["event"].text() == "enter" && kept.back()["event"].text() == "leave");
  EXPECT(kept.front()["region"].text() == kept.back()["region"].text());
  const Row most = *Run{path}.profile().begin();
  EXPECT(!most["name"].text().empty() && most["visits"].number() >= 1);

  Rows rows = Run{path}.events();
  auto place = rows.begin();
  EXPECT((*place++)["time"].number() == kept[0]["time"].number());
  Rows moved = std::move(rows);
  EXPECT((*moved.begin())["time"].number() == kept[1]["time"].number());
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT(fails_with("moved from", [&rows] { rows.begin(); }));
  EXPECT(std::distance(moved.begin(), moved.end()) == events - 1 && moved.begin() == moved.end());
}

void check_threads(const char* path) {
  const Run run{path};
  std::vector<std::int64_t> counts(4);
  std::vector<std::thread> threads;
  threads.reserve(counts.size());
  for (std::int64_t& count : counts)
    threads.emplace_back([&run, &count] { count = count_of(run.events()) + count_of(run.call_paths()); });
  for (std::thread& thread : threads) thread.join();
  for (const std::int64_t count : counts)
    EXPECT(count == run.facts()["events"].integer() + count_of(run.call_paths()));
}

void check_errors(const char* path) {
  const Run run{path};
  const Row facts = run.facts();
  EXPECT(!facts["nothing"].is_known() && facts["ranks"].is_known());
  EXPECT(fails_with("lacks a field", [&] { return facts["nothing"].integer(); }));
  EXPECT(fails_with("'seconds' is not a signed", [&] { return facts["seconds"].integer(); }));
  EXPECT(fails_with("'ranks' is not a text", [&] { return facts["ranks"].text(); }));
  EXPECT(fails_with("has no field", [&] { return facts.at(facts.size()); }));
  EXPECT(fails_with("there is no rank -1", [&] { return run.events(-1); }));
  EXPECT(fails_with("there is no thread 9 in rank 0", [&] { return run.events(0, 9); }));
  EXPECT(fails_with("no-such-run: No such file", [] { return Run{"no-such-run"}; }));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 4) {
    const Run run{argv[2]};
    const std::string_view table = argv[3];
    print(table == "events" ? run.events() : table == "profile" ? run.profile() : run.call_paths_by_rank());
    return 0;
  }
  check_lifetimes(argv[2]);
  check_threads(argv[2]);
  check_errors(argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
