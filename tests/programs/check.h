/* The test programs check their own results, so that a recorder that disturbs them makes them fail. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                    \
  do {                                                                      \
    if (!(condition)) {                                                     \
      fprintf(stderr, "%s:%d: %s fails\n", __FILE__, __LINE__, #condition); \
      exit(9);                                                              \
    }                                                                       \
  } while (0)

/* Keeps a function and its calls, however little it does. */
#define KEEP __attribute__((noinline))
#define TOUCH() __asm__ volatile("" ::: "memory")
