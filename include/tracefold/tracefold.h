/* Tracefold's user API. Compile with a Tracefold wrapper, which finds this header, defines TRACEFOLD
 * and links the library. */
#ifndef TRACEFOLD_TRACEFOLD_H
#define TRACEFOLD_TRACEFOLD_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this is C too. */

#ifdef __cplusplus
extern "C" {
#endif

/* Begins a region on the calling thread. The name is copied, up to 4096 bytes. Regions nest. */
void tracefold_region_begin(const char* name);

/* Ends the innermost open region of that name. A mismatch gets a warning and never stops the program. */
void tracefold_region_end(const char* name);

/* One step of the outer loop is done. `tracefold analyze` shows each rank's effort step by step. */
void tracefold_progress(void);

/* Labels what the calling thread does from now on, until the next label. The name is copied, up to 256 bytes.
 */
void tracefold_phase(const char* name);

/* Records one value of a counter of the program's own, such as a residual. Names are copied, up to 4096
 * bytes. */
void tracefold_counter(const char* name, double value);

/* Gives the open region a parameter, such as a problem's size. `tracefold report` shows the time by value. */
void tracefold_parameter_int(const char* name, int64_t value);
void tracefold_parameter_uint(const char* name, uint64_t value);
void tracefold_parameter_string(const char* name, const char* value);

/* Stop and resume the recording of all threads of this process. The calls do not nest. */
void tracefold_recording_off(void);
void tracefold_recording_on(void);
int tracefold_is_recording(void);

#ifdef __cplusplus
}

#define TRACEFOLD_INLINE_ __attribute__((always_inline, no_instrument_function)) inline

namespace tracefold {

/* A name: a C string, or anything with c_str(). */
struct CString {
  TRACEFOLD_INLINE_ CString(const char* letters) : text(letters) {} /* NOLINT(*-explicit-*) */
  template <class String, class = decltype(static_cast<const String*>(nullptr)->c_str())>
  TRACEFOLD_INLINE_ CString(const String& string) : text(string.c_str()) {} /* NOLINT(*-explicit-*) */
  const char* text;
};

TRACEFOLD_INLINE_ void region_begin(CString name) { tracefold_region_begin(name.text); }
TRACEFOLD_INLINE_ void region_end(CString name) { tracefold_region_end(name.text); }
TRACEFOLD_INLINE_ void progress() { tracefold_progress(); }
TRACEFOLD_INLINE_ void phase(CString name) { tracefold_phase(name.text); }
TRACEFOLD_INLINE_ void counter(CString name, double value) { tracefold_counter(name.text, value); }
TRACEFOLD_INLINE_ void parameter(CString name, int64_t value) { tracefold_parameter_int(name.text, value); }
TRACEFOLD_INLINE_ void parameter(CString name, CString value) {
  tracefold_parameter_string(name.text, value.text);
}
TRACEFOLD_INLINE_ void recording_off() { tracefold_recording_off(); }
TRACEFOLD_INLINE_ void recording_on() { tracefold_recording_on(); }
TRACEFOLD_INLINE_ bool is_recording() { return tracefold_is_recording() != 0; }

/* A region that lasts as long as this object. The name must last as long too. */
class ScopedRegion {
 public:
  TRACEFOLD_INLINE_ explicit ScopedRegion(const char* name) : name_(name) { tracefold_region_begin(name_); }
  TRACEFOLD_INLINE_ ~ScopedRegion() { tracefold_region_end(name_); }
  ScopedRegion(const ScopedRegion&) = delete;
  ScopedRegion& operator=(const ScopedRegion&) = delete;

 private:
  const char* name_;
};

}  // namespace tracefold

#undef TRACEFOLD_INLINE_
#endif

#endif
