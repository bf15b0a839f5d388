#include "runtime/results/unification.hpp"

#include "compression/common_definitions.hpp"

namespace tracefold {

UnifiedRun unify(Team& team, const ProcessRecord& record, std::span<ThreadRecorder* const> threads,
                 bool all_need_everything, Warnings& warnings) {
  FirstFailure failure;
  NamedProcess own;
  failure.attempt([&] {
    std::vector<ThreadRecord> records;
    records.reserve(threads.size());
    for (const ThreadRecorder* thread : threads) records.push_back({&thread->catalog(), thread->summary()});
    Symbolizer symbols{loaded_modules(true)};
    own = name_process(record, records, symbols);
  });
  stop_together(team, failure);
  CommonDefinitions common = agree_on_definitions(team, own.definitions, all_need_everything);
  UnifiedRun run;
  failure.attempt([&] {
    for (const std::string& name :
         own.adopt(common.definitions, common.own_ids, common.first_location, team.rank()))
      warnings.add("the counter " + name + " is left out, because some ranks did not count it", Loss::None);
    run = {std::move(common.definitions),
           std::move(common.own_ids.communicators),
           std::move(own.memberships),
           {}};
    for (std::size_t i = 0; i < threads.size(); ++i)
      run.threads.push_back({threads[i], std::move(own.threads[i])});
  });
  stop_together(team, failure);
  return run;
}

}  // namespace tracefold
