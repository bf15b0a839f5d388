/* Regions whose names would break a page or a JSON file that took them as they are. On any number of ranks.
 */
#include <tracefold/tracefold.h>

#include "mpi_cases.h"

static const char* const names[] = {"</script><script>window.hacked=1</script>",
                                    "<!--<script>",
                                    "<img src=x onerror=\"window.hacked=1\">",
                                    "'single' \"double\" `${back}` \\ &amp; @data@",
                                    "line\xe2\x80\xa8separator",
                                    "not\xff\xc0UTF-8",
                                    "new\nline",
                                    "__proto__"};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    int got = 0;
    tracefold_region_begin(names[i]);
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, &got, 1, MPI_INT, (rank + ranks - 1) % ranks, 0,
                 WORLD, MPI_STATUS_IGNORE);
    tracefold_region_end(names[i]);
  }
  return finish();
}
