# gpucol is built with PGXS: make && make install.
#
#   PG_CONFIG=path    the PostgreSQL to build for
#   NVCC=path         the CUDA compiler; "NVCC=" builds for the CPU only
#   CUDA_ARCHS="90"   the GPUs to compile for
#   WERROR=1          warnings are errors
#
# "make deb" and "make dist" leave packages in build/: see docs/install.md.
# test/targets.mk has demo, test, bench, lint and the other developer targets.

EXTENSION = gpucol
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" gpucol.control)
MODULE_big = gpucol
PG_CONFIG ?= pg_config

# "sudo make install" has another PATH and environment, but must install what was built.
ifeq ($(MAKECMDGOALS),install)
-include build/choices.mk
endif

FOUND_NVCC := $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
NVCC ?= $(FOUND_NVCC)

KERNEL_OBJS = $(patsubst %.c,%.o,$(wildcard kernels/*.c))
CUDA_OBJS = $(if $(NVCC),$(patsubst %,%.o,$(wildcard kernels/*.cu)))
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c)) $(KERNEL_OBJS) $(CUDA_OBJS)

DATA_built = sql/gpucol--$(EXTVERSION).sql
NOT_TESTS = sql/gpucol--% $(if $(filter no,$(with_icu)),sql/icu_%)
REGRESS = $(sort $(basename $(notdir $(filter-out $(NOT_TESTS),$(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=gpucol --encoding=UTF8 --no-locale
EXTRA_CLEAN = build $(wildcard src/*.[od] kernels/*.[od])

OLDEST_GCC = 16
C_STANDARD = -std=gnu23

# Answers must match on every CPU and GPU, so neither compiler may fuse a
# multiplication with an addition.
PG_CPPFLAGS = -Ikernels -Isrc $(if $(NVCC),-DGPUCOL_CUDA)
PG_CFLAGS = $(C_STANDARD) -ffp-contract=off -fno-semantic-interposition $(if $(WERROR),-Werror)
KERNEL_CFLAGS = -O3 -fvisibility=hidden
SHLIB_LINK = -lm -Wl,-Bsymbolic-functions
override with_llvm = no

ifneq ($(NVCC),)
# Machine code for each of these that this nvcc knows, and PTX for later GPUs.
ifndef CUDA_ARCHS
CUDA_ARCHS := $(filter $(shell $(NVCC) --list-gpu-code | tr -dc '0-9\n'),75 80 86 89 90 100 120)
endif
CUDA_ROOT := $(dir $(realpath $(shell command -v $(NVCC))))..

# C++20 is the newest that CUDA 13.0 takes.
NVCCFLAGS = -std=c++20 -O3 --fmad=false --threads $(or $(CUDA_THREADS),0) -Xfatbin -compress-all \
	-Ikernels -DGPUCOL_CUDA -Xcompiler -fPIC,-fvisibility=hidden,-ffp-contract=off,-Wall \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS)) \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) $(CUDA_FLAGS)

# The static runtime looks for the driver only when first called, so the same
# library loads on a machine that has none.
SHLIB_LINK += -L$(CUDA_ROOT)/lib64 -L$(CUDA_ROOT)/lib -lcudart_static -lstdc++ -ldl -lrt -lpthread -Wl,--exclude-libs,ALL
endif

# Without PostgreSQL's development files only the targets that fetch them work.
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifneq ($(PGXS),)
include $(PGXS)

# A PostgreSQL from conda-forge names a compiler that does not come with it.
# The system's lacks one of its headers.
ifeq ($(shell command -v $(firstword $(shell $(PG_CONFIG) --cc))),)
CC = cc
override CFLAGS += -idirafter packaging/conda
endif

all:
	@printf '%s ?= %s\n' NVCC '$(if $(NVCC),$(shell command -v $(NVCC)))' \
		$(foreach name,CUDA_ARCHS CUDA_THREADS CUDA_FLAGS WERROR,$(name) '$($(name))') >build/choices.mk
	@echo 'override CC = $(RESOLVED_CC)' >>build/choices.mk
	@echo "gpucol: built $(if $(NVCC),with CUDA for $(CUDA_ARCHS:%=sm_%),for the CPU only (nvcc $(if $(FOUND_NVCC),not used,not found)))"
else
all install installcheck:
	$(error $(PG_CONFIG) finds no PGXS: install postgresql-server-dev-NN or set PG_CONFIG)
endif

# The tests' tables are so small that only a forced device would take them.
installcheck: export PGOPTIONS := -c gpucol.device=cpu $(PGOPTIONS)

deb:
	@packaging/build-deb "$(MAJORVERSION)" "$(CC)"

# The archive for PGXN, of what is committed.
dist:
	@mkdir -p build
	git archive --prefix=gpucol-$(EXTVERSION)/ --output=build/gpucol-$(EXTVERSION).zip HEAD

$(DATA_built): $(sort $(wildcard sql/install/*.sql)) sql/install
	cat $(filter %.sql,$^) >$@

src/%.o: src/%.c build/c.flags
	$(CC) $(CFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<

# Every query over resident columns loops over bitmaps of the table's pages.
src/residency.o: override CFLAGS += $(CFLAGS_VECTORIZE)

kernels/%.o: kernels/%.c build/c.flags
	$(CC) $(CFLAGS) $(KERNEL_CFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<

kernels/%.cu.o: kernels/%.cu build/cuda.flags
	$(NVCC) $(NVCCFLAGS) -MMD -MP -c -o $@ $<

# Cancel make's own rule, which would take x.cu.o for the source of x.cu.
%: %.o

# Each of these files changes only when its text does, and so rebuilds just
# what a new setting affects.
build/c.flags: text = $(RESOLVED_CC) $(GCC_VERSION) $(VERSION) $(PG_CPPFLAGS) $(PG_CFLAGS) $(KERNEL_CFLAGS) $(COPT)
build/cuda.flags: text = $(NVCCFLAGS)
build/c.flags build/cuda.flags: FORCE
	@mkdir -p build
	@echo '$(text)' | cmp -s - $@ || echo '$(text)' >$@

RESOLVED_CC = $(strip $(shell command -v $(firstword $(CC))) $(wordlist 2,99,$(CC)))
GCC_VERSION = $(shell $(CC) -dumpfullversion 2>/dev/null)
build/c.flags: | check-compiler
check-compiler:
	@printf '%s\n' $(OLDEST_GCC) '$(GCC_VERSION)' | sort --version-sort --check=quiet || \
		{ echo "gpucol needs GCC $(OLDEST_GCC) or later, which $(CC) is not: put one on PATH, or set CC" >&2; exit 1; }

.PHONY: check-compiler deb dist FORCE
-include $(wildcard $(OBJS:.o=.d))
include test/targets.mk
