# Fuzzing, and the tests with a sanitized library.  docs/testing.md describes them.

.PHONY: fuzz run-fuzz sanitize

FUZZ_CC = clang-22
FUZZ_SECONDS = 4
FUZZ_SEED ?= 1
FUZZERS = $(call chosen,$(call names,test/fuzz/*.c))
FUZZ_KERNELS = kernels/ops.c kernels/suffix_table.c

fuzz:
	@packaging/with-prerequisites --package $(FUZZ_CC) --package libclang-rt-22-dev \
		$(MAKE) --no-print-directory -s run-fuzz NVCC=

run-fuzz: $(FUZZERS:%=build/fuzz/%)
	@test/fuzz/run $(FUZZ_SECONDS) $(FUZZ_SEED) $(FUZZERS)

build/fuzz/%: test/fuzz/%.c $(FUZZ_KERNELS) $(wildcard kernels/*.h test/fuzz/*.h test/unit/*.h)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(UNIT_CFLAGS) -fsanitize=fuzzer -o $@ $< $(FUZZ_KERNELS)

# The kernels are those of the unit tests.  Only PostgreSQL's own strings lack
# the padding that kernels/chunk.h reads.
SANITIZED_OBJS = $(patsubst %.c,build/sanitized/%.o,$(wildcard src/*.c))

$(SANITIZED_OBJS): build/c.flags
$(SANITIZED_OBJS): UNIT_CFLAGS += -Isrc -isystem $(includedir_server) -fno-strict-aliasing \
	-DGPUCOL_UNPADDED_STRINGS

build/sanitized/gpucol.so: $(SANITIZED_OBJS) $(UNIT_KERNELS)
	$(CC) $(UNIT_CFLAGS) -shared -o $@ $^ -lm

sanitize: build/sanitized/gpucol.so $(DATA_built)
	@CC=$(CC) GPUCOL_LIBRARY=$< test/harness/run-sanitized $(RUN_REGRESS) $(if $(TESTS)$(TAP),$(RUN_TAP))

-include $(wildcard $(SANITIZED_OBJS:.o=.d))
