#include "replay/calibrate/measurements.hpp"
#include "replay/machine/collective_costs.hpp"

namespace tracefold::predict {
namespace {

class WorldCollective {
 public:
  WorldCollective(Pattern pattern, std::int64_t block, int ranks)
      : pattern_{pattern},
        bytes_{static_cast<int>(block)},
        values_{bytes_ / static_cast<int>(sizeof(double))} {
    for (int rank = 0; pattern == Pattern::Alltoallv && rank < ranks; ++rank) {
      counts_.push_back(bytes_);
      offsets_.push_back(rank * bytes_);
    }
  }

  int make(const char* out, char* in) const {
    MPI_Comm all = MPI_COMM_WORLD;
    switch (pattern_) {
      case Pattern::Barrier: return MPI_Barrier(all);
      case Pattern::Bcast: return MPI_Bcast(is_root_ ? const_cast<char*>(out) : in, bytes_, MPI_BYTE, 0, all);
      case Pattern::Reduce: return MPI_Reduce(out, in, values_, MPI_DOUBLE, MPI_SUM, 0, all);
      case Pattern::Allreduce: return MPI_Allreduce(out, in, values_, MPI_DOUBLE, MPI_SUM, all);
      case Pattern::Scan: return MPI_Scan(out, in, values_, MPI_DOUBLE, MPI_SUM, all);
      case Pattern::Gather: return MPI_Gather(out, bytes_, MPI_BYTE, in, bytes_, MPI_BYTE, 0, all);
      case Pattern::Scatter: return MPI_Scatter(out, bytes_, MPI_BYTE, in, bytes_, MPI_BYTE, 0, all);
      case Pattern::Allgather: return MPI_Allgather(out, bytes_, MPI_BYTE, in, bytes_, MPI_BYTE, all);
      case Pattern::Alltoall: return MPI_Alltoall(out, bytes_, MPI_BYTE, in, bytes_, MPI_BYTE, all);
      case Pattern::Alltoallv:
        return MPI_Alltoallv(out, counts_.data(), offsets_.data(), MPI_BYTE, in, counts_.data(),
                             offsets_.data(), MPI_BYTE, all);
      default: return MPI_Reduce_scatter_block(out, in, values_, MPI_DOUBLE, MPI_SUM, all);
    }
  }

  /// Several of these in a row would overlap, and show their rate instead of their time.
  [[nodiscard]] bool flows_one_way() const {
    return pattern_ == Pattern::Bcast || pattern_ == Pattern::Reduce || pattern_ == Pattern::Scan ||
           pattern_ == Pattern::Gather || pattern_ == Pattern::Scatter;
  }

 private:
  bool is_root_ = rank_in(MPI_COMM_WORLD) == 0;
  Pattern pattern_;
  int bytes_;
  int values_;
  std::vector<int> counts_;
  std::vector<int> offsets_;
};

double time_collective(Workbench& bench, Pattern pattern, std::int64_t block, std::int64_t room, int ranks) {
  const WorldCollective collective{pattern, block, ranks};
  const int batch = collective.flows_one_way() ? 1 : Workbench::batch_of(room);
  const double own = bench.repeat(MPI_COMM_WORLD, batch * room, [&] {
    return bench.time_of([&] {
      for (int index = 0; index < batch; ++index)
        collective.make(bench.out(room, index), bench.in(room, index));
    });
  });
  return largest_of(own / batch, MPI_COMM_WORLD);
}

}  // namespace

void measure_collectives(Workbench& bench, Calibration& calibration) {
  constexpr double kDuration = 2e9;
  constexpr std::int64_t kGrowth = 8;
  std::map<std::pair<std::size_t, std::int64_t>, std::vector<double>> sweeps;
  sweep_for(kDuration, MPI_COMM_WORLD, [&] {
    for (std::size_t index = 0; index < kPatternNames.size(); ++index) {
      const auto pattern = static_cast<Pattern>(index);
      const std::int64_t blocks = has_block_for_each(pattern) ? calibration.ranks : 1;
      for (std::int64_t block = pattern == Pattern::Barrier ? 0 : 8; block * blocks <= Workbench::kLargest;
           block *= kGrowth) {
        const double time =
            time_collective(bench, pattern, block, block * blocks, static_cast<int>(calibration.ranks));
        sweeps[{index, block}].push_back(time);
        if (block == 0 || time > Workbench::kLongEnough / 2) break;
      }
    }
  });
  for (const auto& [key, times] : sweeps)
    calibration.collectives[key.first].points[key.second] = median_of(times);
}

}  // namespace tracefold::predict
