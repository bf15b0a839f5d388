#include "calls.h"

#ifdef HOOKED
#define EXPORTED(name) hooked_##name
#else
#define EXPORTED(name) plain_##name
#endif

#ifdef WATCHED
#define WATCH() watch()
#else
#define WATCH() (void)0
#endif

__attribute__((noinline)) static void callee_empty(uint64_t index) {
  WATCH();
  __asm__ volatile("" : : "r"(index) : "memory");
}

void EXPORTED(loop)(struct Walker* walker, uint64_t calls) {
  for (uint64_t index = 0; index < calls; ++index) callee_empty(index);
  walker->calls += calls;
}

typedef void Visit(struct Walker* walker, const struct Node* node);
static Visit* const kVisits[kTreeFunctions];

/* Calls nine children in ten, chosen anew each time. The salt keeps the compiler from merging the functions.
 */
__attribute__((always_inline, no_instrument_function)) static inline void visit(struct Walker* walker,
                                                                                const struct Node* node,
                                                                                uint64_t salt) {
  WATCH();
  ++walker->calls;
  const struct Node* child = walker->nodes + node->first_child;
  for (const struct Node* end = child + node->children; child != end; ++child) {
    walker->random = walker->random * UINT64_C(6364136223846793005) + 2 * salt + 1;
    if (walker->random > UINT64_MAX / 10) kVisits[child->function](walker, child);
  }
}

/* clang-format off */
#define EIGHT(F, high) F(high##0) F(high##1) F(high##2) F(high##3) F(high##4) F(high##5) F(high##6) F(high##7)
#define ALL(F) EIGHT(F, 00) EIGHT(F, 01) EIGHT(F, 02) EIGHT(F, 03) EIGHT(F, 04) EIGHT(F, 05) EIGHT(F, 06) EIGHT(F, 07)
#define DEFINE(octal) \
  __attribute__((noinline)) static void callee_##octal(struct Walker* walker, const struct Node* node) { \
    visit(walker, node, octal); \
  }
#define LIST(octal) callee_##octal,
ALL(DEFINE)
static Visit* const kVisits[kTreeFunctions] = {ALL(LIST)};
/* clang-format on */

void EXPORTED(tree)(struct Walker* walker, uint64_t calls) {
  const uint64_t end = walker->calls + calls;
  while (walker->calls < end) kVisits[walker->nodes->function](walker, walker->nodes);
}
