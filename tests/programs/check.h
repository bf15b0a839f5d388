/* The test programs check their own results, so that a recorder that disturbs them makes them fail. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                    \
  do {                                                                      \
    if (!(condition)) {                                                     \
      fprintf(stderr, "%s:%d: %s fails\n", __FILE__, __LINE__, #condition); \
      exit(9);                                                              \
    }                                                                       \
  } while (0)

/* In main: runs the function that the first argument names. */
#define CASE(function) \
  if (strcmp(argv[1], #function) == 0) function()

/* Keeps a function and its calls, however little it does. */
#define KEEP __attribute__((noinline))
#define TOUCH() __asm__ volatile("" ::: "memory")
