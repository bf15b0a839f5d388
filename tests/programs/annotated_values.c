/* Values at the edges of their types, and a counter that is named like a column of the profile. */
#include <math.h>
#include <stdint.h>
#include <tracefold/tracefold.h>

int main(void) {
  static const int64_t numbers[] = {
      0, 255, 256, -1, INT32_MAX, INT32_MAX + 1LL, INT32_MIN, INT32_MIN - 1LL, INT64_MAX, INT64_MIN};
  tracefold_region_begin("not\xff\xc0UTF-8 \"\n\xc3\xa9");
  for (unsigned i = 0; i < sizeof numbers / sizeof *numbers; ++i)
    tracefold_parameter_int("signed", numbers[i]);
  tracefold_parameter_uint("unsigned", UINT64_MAX);
  tracefold_parameter_string("text", "a\xfe");
  tracefold_parameter_string("text", "");
  tracefold_counter("seconds", 1234.5);
  tracefold_counter("limit", -INFINITY);
  tracefold_region_end("not\xff\xc0UTF-8 \"\n\xc3\xa9");
  return 0;
}
