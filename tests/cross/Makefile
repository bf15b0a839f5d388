# Run by scripts/cross-check, in an empty folder, with PROJECT, TRIPLET and QEMU set.
VPATH := $(PROJECT)
CXX := $(TRIPLET)-g++
FLAGS := -std=c++20 -Wall -Wextra -Werror -Wno-missing-field-initializers -I$(PROJECT) -I$(PROJECT)/include

# What depends on the processor is optimised as in a release. The rest compiles faster without.
OPTIMISED := adapters/compiler/function_hooks.o adapters/compiler/unwinding.o adapters/user/regions.o runtime/clock.o
PLAIN := adapters/linking/elf_image.o runtime/decoder/record_decoder.o runtime/decoder/catalog.o runtime/symbols/modules.o \
  runtime/decoder/decoder_muting.o runtime/muting/silencer.o runtime/muting/call_patch.o format/file.o \
  runtime/decoder/decoder_sampling.o runtime/sampling/timeline.o model/file_ledger.o model/file_totals.o \
  runtime/decoder/decoder_switching.o runtime/decoder/decoder_regions.o \
  model/operations.o model/team.o tests/cross/recorder.o tests/cross/checks.o
$(OPTIMISED): FLAGS += -O2

# The options that the wrapper gives each compiler.
HOOKS := -fno-optimize-sibling-calls -fno-omit-frame-pointer
GCC := $(CXX) $(HOOKS) -finstrument-functions
CLANG := clang++ --target=$(TRIPLET) $(HOOKS) -finstrument-functions-after-inlining
COMPILE_gcc-O0 := $(GCC) -O0
COMPILE_gcc-O2 := $(GCC) -O2
COMPILE_gcc-fortified := $(GCC) -O2 -D_FORTIFY_SOURCE=2 -fstack-protector-all
COMPILE_gcc-signed := $(GCC) -O2 -mbranch-protection=standard
COMPILE_clang-O2 := $(CLANG) -O2
BUILDS := gcc-O0 gcc-O2 gcc-fortified clang-O2 $(if $(findstring aarch64,$(TRIPLET)),gcc-signed)

# The emulator has no performance counters, so their reader is only compiled.
check: $(BUILDS:%=run-%) adapters/perf/kernel_group.o

run-%: libhooks.so
	$(COMPILE_$*) $(FLAGS) -fPIE -c $(PROJECT)/tests/cross/program.cpp -o $*.o
	$(CXX) $*.o -rdynamic -L. -lhooks -Wl,-rpath,'$$ORIGIN' -o $*
	result=$$(timeout 60 $(QEMU) -L /usr/$(TRIPLET) ./$*) && echo "$(TRIPLET), $*: passed; $$result"

libhooks.so: $(OPTIMISED) $(PLAIN)
	$(CXX) -shared $^ -Wl,-z,now -Wl,-z,defs -o $@

%.o: %.cpp
	mkdir -p $(@D)
	$(CXX) $(FLAGS) -fPIC -c $< -o $@
