/* Two workloads that do little but call functions. calls.c is compiled twice into one program, without hooks
 * and with them, so that the copies can take turns. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { kTreeFunctions = 64 };

struct Node {
  uint16_t function; /* No sibling has the same, so each node is a call path. */
  uint16_t children;
  uint32_t first_child;
};

struct Walker {
  const struct Node* nodes;
  uint64_t random;
  uint64_t calls;
};

/* Each goes on until walker->calls has grown by at least `calls`. */
void plain_loop(struct Walker* walker, uint64_t calls);
void plain_tree(struct Walker* walker, uint64_t calls);
void hooked_loop(struct Walker* walker, uint64_t calls);
void hooked_tree(struct Walker* walker, uint64_t calls);

/* With -DWATCHED, every function of the workloads calls this one, which has no hooks. */
void watch(void);

#ifdef __cplusplus
}
#endif
