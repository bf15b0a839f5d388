/* What the compiler wrappers link against: the real library's name, and its hooks alone.
 *
 * The real library also exports the MPI functions. A linker that saw those would drop the MPI library as
 * unneeded, and a configure script would find MPI where there is none. */
void __cyg_profile_func_enter(void* function, void* site) {}
void __cyg_profile_func_exit(void* function, void* site) {}
void tracefold_view(void) {}
void tracefold_view_(void) {}
void __fentry__(void) {}
void __return__(void) {}
void tracefold_region_begin(void) {}
void tracefold_region_end(void) {}
void tracefold_progress(void) {}
void tracefold_phase(void) {}
