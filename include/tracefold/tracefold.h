/* Tracefold's user API. Compile with a Tracefold wrapper, which finds this header, defines TRACEFOLD
 * and links the library. */
#ifndef TRACEFOLD_TRACEFOLD_H
#define TRACEFOLD_TRACEFOLD_H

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

#ifdef __cplusplus
}

namespace tracefold {

/* A region that lasts as long as this object. The name must last as long too. */
class ScopedRegion {
 public:
  __attribute__((always_inline, no_instrument_function)) explicit ScopedRegion(const char* name)
      : name_(name) {
    tracefold_region_begin(name_);
  }
  __attribute__((always_inline, no_instrument_function)) ~ScopedRegion() { tracefold_region_end(name_); }
  ScopedRegion(const ScopedRegion&) = delete;
  ScopedRegion& operator=(const ScopedRegion&) = delete;

 private:
  const char* name_;
};

}  // namespace tracefold
#endif

#endif
