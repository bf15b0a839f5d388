// Builds, differentiates and evaluates expression trees: virtual calls, shared_ptr, std::function and
// recursion, with a few instructions between one call and the next. Usage: expressions [ROUNDS]
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

using Number = std::uint64_t;
using Point = std::vector<Number>;

}  // namespace

struct Expression;
using Tree = std::shared_ptr<const Expression>;
using Visitor = std::function<void(const Expression&)>;

struct Expression {
  virtual ~Expression() = default;
  [[nodiscard]] virtual Number at(const Point& point) const = 0;
  [[nodiscard]] virtual Tree derivative(std::size_t variable) const = 0;
  [[nodiscard]] virtual Number cost() const { return 0; }
  virtual void walk(const Visitor& visit) const { visit(*this); }
};

struct Constant : Expression {
  explicit Constant(Number number) : value{number} {}
  [[nodiscard]] Number at(const Point& /*point*/) const override { return value; }
  [[nodiscard]] Tree derivative(std::size_t /*variable*/) const override {
    return std::make_shared<Constant>(0);
  }
  Number value;
};

struct Variable : Expression {
  explicit Variable(std::size_t number) : index{number} {}
  [[nodiscard]] Number at(const Point& point) const override { return point[index]; }
  [[nodiscard]] Tree derivative(std::size_t variable) const override {
    return std::make_shared<Constant>(variable == index ? 1 : 0);
  }
  std::size_t index;
};

struct Operation : Expression {
  Operation(Tree first, Tree second) : left{std::move(first)}, right{std::move(second)} {}
  void walk(const Visitor& visit) const override {
    visit(*this);
    left->walk(visit);
    right->walk(visit);
  }
  Tree left;
  Tree right;
};

struct Sum : Operation {
  using Operation::Operation;
  [[nodiscard]] Number at(const Point& point) const override { return left->at(point) + right->at(point); }
  [[nodiscard]] Tree derivative(std::size_t variable) const override {
    return std::make_shared<Sum>(left->derivative(variable), right->derivative(variable));
  }
  [[nodiscard]] Number cost() const override { return 1; }
};

struct Product : Operation {
  using Operation::Operation;
  [[nodiscard]] Number at(const Point& point) const override { return left->at(point) * right->at(point); }
  [[nodiscard]] Tree derivative(std::size_t variable) const override {
    return std::make_shared<Sum>(std::make_shared<Product>(left->derivative(variable), right),
                                 std::make_shared<Product>(left, right->derivative(variable)));
  }
  [[nodiscard]] Number cost() const override { return 3; }
};

namespace {

constexpr std::size_t kVariables = 4;

Tree draw_tree(std::mt19937& random, int depth) {
  const auto choice = random();
  if (depth == 0 && choice % 2 == 0) return std::make_shared<Constant>(choice % 100);
  if (depth == 0) return std::make_shared<Variable>(choice / 2 % kVariables);
  Tree left = draw_tree(random, depth - 1);
  Tree right = draw_tree(random, depth - 1);
  if (choice % 3 == 0) return std::make_shared<Product>(std::move(left), std::move(right));
  return std::make_shared<Sum>(std::move(left), std::move(right));
}

Number examine(const Tree& tree, const std::vector<Point>& points) {
  Number cost = 0;
  tree->walk([&cost](const Expression& part) { cost += part.cost(); });
  return std::accumulate(points.begin(), points.end(), cost,
                         [&tree](Number sum, const Point& point) { return sum + tree->at(point); });
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::stoi(argv[1]) : 3000;
  std::mt19937 random{1};
  std::vector<Point> points(8, Point(kVariables));
  Number checksum = 0;
  for (int round = 0; round < rounds; ++round) {
    for (Point& point : points) std::generate(point.begin(), point.end(), std::ref(random));
    const Tree tree = draw_tree(random, 8);
    for (std::size_t variable = 0; variable < kVariables; ++variable)
      checksum = checksum * 31 + examine(tree->derivative(variable), points);
  }
  std::printf("%s\n", std::to_string(checksum).c_str());
}
