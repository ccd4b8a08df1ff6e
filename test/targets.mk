# Targets for trying, testing and measuring gpucol.  All of them work on a
# private copy of PostgreSQL; docs/testing.md describes them.

.PHONY: demo test bench run-demo run-test run-bench regress accept unit tap cluster cluster-stop \
	test-packages bench-report bench-kernels format lint

export PG_CONFIG
HARNESS = GPUCOL_CUDA_BUILD=$(if $(NVCC),1,0)

# TESTS names the files to run, without directory or suffix; the default is all.
chosen = $(if $(TESTS),$(filter $(TESTS),$(1)),$(1))
names = $(sort $(basename $(notdir $(wildcard $(1)))))
RUN_REGRESS = $(patsubst %,sql/%.sql,$(call chosen,$(REGRESS)))
RUN_UNIT = $(patsubst %,build/unit/%,$(call chosen,$(call names,test/unit/*.c)))
RUN_TAP = $(patsubst %,test/t/%.pl,$(call chosen,$(call names,test/t/*.pl)))

# Compiling for every GPU takes many minutes, so demo, test and bench build for
# this machine's GPU alone, or for none, unless NVCC or CUDA_ARCHS is given.
ifeq ($(filter-out file undefined,$(origin NVCC) $(origin CUDA_ARCHS)),)
LOCAL_ARCH = $(shell nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
	grep -x '[0-9.]*' | tr -d .)
LOCAL_BUILD = $(if $(LOCAL_ARCH),$(addprefix CUDA_ARCHS=,$(filter $(LOCAL_ARCH),$(CUDA_ARCHS))),NVCC=)
endif

# They start again once what they need is there, as PGXS may be missing.
demo test bench:
	@packaging/with-prerequisites $(MAKE) --no-print-directory -s -j$$(nproc) run-$@ $(LOCAL_BUILD)

# Variables given to make reach the scripts through the environment.
run-demo: all
	@$(HARNESS) test/harness/with-cluster python3 test/bench/demo.py

run-bench: all
	@$(HARNESS) test/harness/with-cluster python3 test/bench/bench.py

bench-report:
	@python3 test/bench/publish.py

run-test: all $(RUN_UNIT)
	@$(HARNESS) test/harness/run-tests $(RUN_REGRESS) $(RUN_UNIT) $(RUN_TAP)

regress: all
	@$(HARNESS) test/harness/run-tests $(RUN_REGRESS)

accept: all
	@$(HARNESS) test/harness/run-tests --accept $(RUN_REGRESS)

unit: $(RUN_UNIT)
	@test/harness/run-tests $(RUN_UNIT)

tap: all
	@$(HARNESS) test/harness/run-tests $(RUN_TAP)

test-packages: dist
	@test/packages/run build/gpucol-$(EXTVERSION).zip

cluster: all
	@$(HARNESS) test/harness/scratch-cluster start

cluster-stop:
	@test/harness/scratch-cluster stop

# Unit tests link the host build of the kernels, with sanitizers and without
# PostgreSQL.
UNIT_CFLAGS = $(C_STANDARD) -D_GNU_SOURCE -g -O1 -Wall -fPIC -ffp-contract=off -Ikernels \
	-fsanitize=address,undefined -fno-sanitize-recover=all $(if $(WERROR),-Werror)
UNIT_KERNELS = $(KERNEL_OBJS:%=build/sanitized/%)

build/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(UNIT_CFLAGS) -MMD -MP -c -o $@ $<

build/unit/%: build/sanitized/test/unit/%.o $(UNIT_KERNELS)
	@mkdir -p $(@D)
	$(CC) $(UNIT_CFLAGS) -o $@ $^ -lm

.PRECIOUS: build/sanitized/%.o

include test/sanitizers.mk test/clients/targets.mk

# As nvcc's host compiler, GCC 12 crashes if it tries to split the loops that make its data.
build/bench-kernels: test/bench/kernels.cu $(KERNEL_OBJS) $(CUDA_OBJS)
	$(if $(NVCC),,$(error the kernel benchmark needs nvcc))
	$(NVCC) $(NVCCFLAGS) -Xcompiler -fno-tree-loop-distribution -MMD -MP -MT $@ -c -o $@.o $<
	$(NVCC) -o $@ $@.o $(KERNEL_OBJS) $(CUDA_OBJS)

bench-kernels: build/bench-kernels
	$< $(ARGS)

-include $(wildcard build/*.d build/sanitized/kernels/*.d build/sanitized/test/unit/*.d)

# Other versions lay code out differently and have other checks.
CLANG_FORMAT = clang-format-22
CLANG_TIDY = clang-tidy-22

# FILES limits format and lint to the files named.
FILES = $(wildcard $(foreach dir,src kernels test/unit test/fuzz test/bench,$(addprefix $(dir)/*.,c h cu cuh)))
TIDY_FLAGS = $(C_STANDARD) -D_GNU_SOURCE -Ikernels -Isrc -isystem $(includedir_server)
TIDY_TARGETS = $(addprefix tidy/,$(filter %.c,$(FILES)))

format:
	$(CLANG_FORMAT) -i $(FILES)

lint: $(TIDY_TARGETS)
	$(CLANG_FORMAT) --dry-run --Werror $(FILES)

tidy/%: FORCE
	$(CLANG_TIDY) --quiet $* -- $(TIDY_FLAGS)
