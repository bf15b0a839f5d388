// Sorting with lambdas, trees, hash tables, a heap and iterators, on records of a few words each.
// Usage: containers [ROUNDS]
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <map>
#include <numeric>
#include <queue>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace {

struct Order {
  std::uint32_t customer;
  std::uint32_t item;
  std::uint64_t price;
};

using Orders = std::vector<Order>;
using Ranking = std::function<bool(const Order&, const Order&)>;

Orders draw_orders(std::mt19937& random) {
  std::uniform_int_distribution<std::uint32_t> customer{0, 499};
  std::uniform_int_distribution<std::uint32_t> item{0, 1999};
  Orders orders;
  std::generate_n(std::back_inserter(orders), 5000, [&] {
    return Order{customer(random), item(random), random() % 10000};
  });
  return orders;
}

std::uint64_t median_price(Orders orders, const Ranking& ranking) {
  std::stable_sort(orders.begin(), orders.end(), ranking);
  return orders[orders.size() / 2].price;
}

std::uint64_t distinct_purchases(Orders orders) {
  const auto key = [](const Order& order) { return std::tie(order.customer, order.item); };
  std::sort(orders.begin(), orders.end(), [&](const Order& a, const Order& b) { return key(a) < key(b); });
  const auto end = std::unique(orders.begin(), orders.end(),
                               [&](const Order& a, const Order& b) { return key(a) == key(b); });
  return static_cast<std::uint64_t>(end - orders.begin());
}

std::uint64_t best_customers(const Orders& orders) {
  std::map<std::uint32_t, std::set<std::uint32_t>> items;
  std::unordered_map<std::uint32_t, std::uint64_t> spent;
  for (const Order& order : orders) {
    items[order.customer].insert(order.item);
    spent[order.customer] += order.price;
  }
  std::priority_queue<std::pair<std::uint64_t, std::uint32_t>> best;
  for (const auto& account : spent) best.emplace(account.second, account.first);
  std::uint64_t sum = 0;
  for (; best.size() > spent.size() / 2; best.pop()) sum += items.at(best.top().second).size();
  return sum;
}

std::uint64_t moving_totals(const Orders& orders) {
  std::deque<Order> window;
  std::uint64_t result = 0;
  for (const Order& order : orders) {
    window.push_back(order);
    if (window.size() > 8) window.pop_front();
    result ^= std::accumulate(window.begin(), window.end(), std::uint64_t{0},
                              [](std::uint64_t sum, const Order& each) { return sum + each.price; });
  }
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::stoi(argv[1]) : 700;
  const std::vector<Ranking> rankings{
      [](const Order& a, const Order& b) { return a.price < b.price; },
      [](const Order& a, const Order& b) { return std::tie(a.item, a.price) > std::tie(b.item, b.price); }};
  std::mt19937 random{1};
  std::uint64_t checksum = 0;
  for (int round = 0; round < rounds; ++round) {
    const Orders orders = draw_orders(random);
    for (const Ranking& ranking : rankings) checksum = checksum * 31 + median_price(orders, ranking);
    checksum += distinct_purchases(orders) + best_customers(orders) + moving_totals(orders);
  }
  std::printf("%s\n", std::to_string(checksum).c_str());
}
