// The phrases that a hang report is made of.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/hangs/scene.hpp"

namespace tracefold::hang {

/// Ranks, by a text that holds for them.
using Groups = std::map<std::string, std::vector<int>>;

/// With a capital and a full stop.
std::string sentence(std::string text);
/// "rank 3 is", or "ranks 0-2 are".
std::string subject(const RankList& ranks, std::string_view singular, std::string_view plural);
/// "rank 1 is in A; ranks 2,3 are in B", for the smallest groups, since those stand out.
std::string groups_text(const Groups& groups);
std::string tag_text(std::int64_t tag);
/// "MPI_COMM_WORLD", or "communicator 3 (ranks 0-6:2)". Likewise for a window or file.
std::string communicator_text(const Definitions& definitions, CommId comm);
/// "rank 3", or "ranks 0-2,5". A long list is cut.
std::string ranks_text(const RankList& ranks);

/// "rank 3", or "thread 1 of rank 3".
std::string who(const Scene& scene, const Stop& stop);
/// "in MPI_Recv at app.c:12"
std::string place_of(const Scene& scene, const Stop& stop);
/// The same, and whether the thread is dead or silent.
std::string where(const Scene& scene, const Stop& stop);
/// That of its first thread in MPI, if it has one.
std::string where(const Scene& scene, Rank rank);

}  // namespace tracefold::hang
