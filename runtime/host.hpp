// What the kernel tells of this host and its processes.
#pragma once

#include <string>
#include <vector>

namespace tracefold {

std::string host_name();

/// Differs with each start of the kernel. Empty if it is not known.
std::string boot_id();

/// Names this process's namespace of a kind such as "pid". Empty if the kernel has none.
std::string own_namespace(const std::string& kind);

/// Of a file in /proc that ends each with a null character.
std::vector<std::string> words_in(const std::string& path);

}  // namespace tracefold
