# Every target makes the virtual environment and the libraries that it needs.
PYTHON ?= python3
TORCH ?= torch==2.13.0
TORCH_NPU ?= torch_npu==2.13.0
# For test-versions: the oldest and the newest releases that we allow, and those that most NPU users have.
OTHER_TORCHES ?= 2.6.0 2.7.1 2.10.0 2.14.1
OTHER_TORCH_NPUS ?= 2.7.1.post8 2.10.0.post4
VENV ?= .venv
JOBS ?= $(shell nproc)

OUTER_PATH := $(PATH)
export PATH := $(abspath $(VENV))/bin:$(PATH)
export PYTHONPATH := $(CURDIR)$(if $(PYTHONPATH),:$(PYTHONPATH))
# pip compiles no Python files here, because most are never imported. Python must then keep those that it compiles.
unexport PYTHONDONTWRITEBYTECODE

# $(1) is the environment. The lock lets targets run side by side.
INSTALL = flock $(1) $(1)/bin/python -m pip install -q --no-compile
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
WERROR ?= ON
DEVELOP = -DTORCH_ASCEND_OPS_DEVELOP=ON -DCMAKE_COMPILE_WARNING_AS_ERROR=$(WERROR)
# Every core has a test process, so idle threads must sleep, not spin.
QUIET_THREADS = OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1
# Thousands of short tests would spend much of their time on getting freed pages back.
KEEP_PAGES = MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432
WORKERS = -n $(JOBS) --dist worksteal
PYTEST = $(QUIET_THREADS) $(KEEP_PAGES) python -m pytest -q $(WORKERS)
ON_NPU = tests/npu tests/ops -m 'npu and not long'
NATIVE = tests/ops tests/core/test_native_threads.py -k 'native and not scratch_memory and not openmp_grants'
# The operators' grids of shapes run the same kernels as they do on the simulator.
AROUND_KERNELS = tests/npu tests/ops/test_errors.py tests/ops/test_outputs.py -m 'npu and not long'
CXX_FILES = $(shell find csrc examples tests -name '*.h' -o -name '*.cpp' -o -name '*.asc')

.PHONY: demo test build build-dev lint test-python test-cpu-builds test-torch-npu test-npu test-long test-aarch64 \
	test-sanitizers test-versions stand-in on-stand-in bench bench-calls bench-jobs bench-sweep bench-scaling \
	bench-model clean

demo: build $(VENV)/.examples
	python -m examples.demo

# The compiler runs beside pip, and the short suites beside the long one. One process is enough for a short suite.
test: $(VENV)/.tools
	$(MAKE) -j 2 --output-sync build-dev stand-in lint $(VENV)/.test $(VENV)/.packages $(VENV)/.npu
	$(MAKE) -j $(JOBS) --output-sync test-python test-torch-npu test-cpu-builds SHORT_SUITE='-n 0'

$(VENV)/.tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(call INSTALL,$(VENV)) --upgrade 'pip>=25.1'
	$(call INSTALL,$(VENV)) --group tools
	touch $@

$(VENV)/.torch: $(VENV)/.tools
	$(call INSTALL,$(VENV)) '$(TORCH)' numpy
	touch $@

# One of pyproject.toml's dependency groups.
$(VENV)/.%: $(VENV)/.torch
	$(call INSTALL,$(VENV)) --group $*
	touch $@

$(VENV)/.packages $(VENV)/.models: $(VENV)/.%: $(VENV)/.torch
	$(call INSTALL,$(VENV)) --no-deps --group $*
	touch $@

# Without CANN, torch_npu breaks `import torch`. So it has a folder of its own, which only the stand-in adds to the path.
$(VENV)/.npu: $(VENV)/.torch
	$(call INSTALL,$(VENV)) --no-deps --upgrade --target $(VENV)/npu '$(TORCH_NPU)'
	touch $@

# All targets share this build. If a new compiler finds a new warning, pass WERROR=OFF.
build: $(VENV)/.tools
	$(CONFIGURE) -B build/host $(DEVELOP)
	cmake --build build/host -j $(JOBS)

build-dev: build
	cmake --build build/host -j $(JOBS) --target test_libraries

lint: $(VENV)/.lint
	ruff check .
	ruff format --check .
	mypy
	@clang-format --dry-run --Werror $(CXX_FILES)

test-python: build-dev $(VENV)/.test $(VENV)/.packages
	$(PYTEST) $(GRIDS)

# test-python ran the processor's best build. These are the ones below it, or a stand-in for AVX-512.
test-cpu-builds: build-dev $(VENV)/.test
	ATEN_CPU_CAPABILITY=default $(PYTEST) $(SHORT_SUITE) $(NATIVE) $(GRIDS)
ifeq ($(shell grep -c avx512vl /proc/cpuinfo),0)
	$(PYTEST) $(SHORT_SUITE) $(NATIVE) $(GRIDS) --cpu-build=wide
else
	ATEN_CPU_CAPABILITY=avx2 $(PYTEST) $(SHORT_SUITE) $(NATIVE) $(GRIDS)
endif

STAND_IN = env -u ASCEND_HOME_PATH LD_LIBRARY_PATH=$(CURDIR)/build/stand-in PYTHONPATH=$(abspath $(VENV))/npu:$$PYTHONPATH \
	$(QUIET_THREADS) python
NPU_TESTS = $(KEEP_PAGES) $(STAND_IN) -m pytest -q $(WORKERS) -p tests.npu.stand_in.host_operators --libraries=build/stand-in
WITH_NPU = stand-in $(VENV)/.test $(VENV)/.packages $(VENV)/.npu
# Core counts that the hardware table does not have, so they must come from the device.
A2 = STAND_IN_SOC=Ascend910B3 STAND_IN_CUBE_CORES=10
A5 = STAND_IN_SOC=Ascend950PR_950z STAND_IN_CUBE_CORES=4

stand-in: build
	cmake -S tests/npu/stand_in -B build/stand-in -G Ninja --log-level=WARNING
	cmake --build build/stand-in

# Example: make on-stand-in SCRIPT=file.py STAND_IN_SOC=Ascend950PR_9579 ARGS='--steps 3'
on-stand-in: STAND_IN_SOC ?= Ascend910B3
on-stand-in: STAND_IN_CUBE_CORES ?= 10
on-stand-in: $(WITH_NPU)
	$(if $(SCRIPT),,$(error Name a script: make on-stand-in SCRIPT=file.py))
	STAND_IN_SOC=$(STAND_IN_SOC) STAND_IN_CUBE_CORES=$(STAND_IN_CUBE_CORES) \
		$(STAND_IN) -m tests.npu.stand_in '$(SCRIPT)' $(ARGS)

test-torch-npu: $(WITH_NPU)
	$(A2) $(NPU_TESTS) $(SHORT_SUITE) $(AROUND_KERNELS)
	$(A5) $(NPU_TESTS) $(SHORT_SUITE) tests/npu/test_dispatch.py -k 'not self_check'

# Each other release of torch takes gigabytes. A release of torch_npu goes with the torch of its own number.
test-versions:
	for release in $(OTHER_TORCHES); do \
		$(MAKE) test-python VENV=.venv-torch-$$release TORCH=torch==$$release GRIDS=--other-torch || exit; done
	for release in $(OTHER_TORCH_NPUS); do \
		$(MAKE) test-torch-npu VENV=.venv-torch-$${release%.*} TORCH=torch==$${release%.*} \
			TORCH_NPU=torch_npu==$$release AROUND_KERNELS="$(ON_NPU) --other-torch" || exit; done

# On a machine with an NPU, in the active environment, whose torch and torch_npu match the machine's CANN.
test-npu: PATH := $(OUTER_PATH)
test-npu:
	$(PYTHON) -c 'import torch_npu; assert torch_npu.npu.is_available(), "no NPU found"'
	TORCH_ASCEND_OPS_REQUIRE_CANN=1 $(PYTHON) -m pip install -q -e '.[test]'
	$(PYTHON) -m torch_ascend_ops
	$(PYTHON) -m pytest -q $(ON_NPU)

test-long: $(WITH_NPU) $(VENV)/.models test-sanitizers
	$(PYTEST) -m '' --whole-grids
	$(MAKE) test-cpu-builds GRIDS=--whole-grids
	$(A2) $(NPU_TESTS) $(ON_NPU) --whole-grids
	$(A2) $(NPU_TESTS) tests/npu -m long --whole-grids
	$(A5) $(NPU_TESTS) tests/npu --whole-grids -k 'not test_models and not graph_engine'
	$(A5) $(NPU_TESTS) tests/npu/test_audit.py tests/npu/test_packages.py tests/npu/test_real_view_opinfo.py -m long

test-aarch64: $(VENV)/.tools
	$(CONFIGURE) -B build/aarch64 $(DEVELOP) --toolchain cmake/aarch64.cmake -DLIBRARY_DIRECTORY=build/aarch64/lib
	cmake --build build/aarch64 -j $(JOBS) --target cross_checks simulator_2201
	ctest --test-dir build/aarch64 -j $(JOBS) --output-on-failure --no-tests=error

INSTRUCTION_SET = $$(python -c 'from torch_ascend_ops.core import native; print(native.instruction_set())')

# Python itself is not instrumented, so the runtimes are preloaded and its own leaks are not counted.
test-sanitizers: build-dev $(VENV)/.test
	$(CONFIGURE) -B build/sanitized -DLIBRARY_DIRECTORY=build/sanitized/lib -DCMAKE_CXX_FLAGS_RELEASE='-O1 -g1' \
		-DCMAKE_CXX_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all'
	cmake --build build/sanitized -j $(JOBS) --target cpu_$(INSTRUCTION_SET) simulator_2201 simulator_3510
	LD_PRELOAD="$$(c++ -print-file-name=libasan.so) $$(c++ -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		$(PYTEST) --whole-grids --capture=sys --libraries=build/sanitized/lib tests/ops tests/core/test_native_threads.py -k 'not reference and not scratch_memory'

# OpenBLAS gets its own choice of kernel. Example: make bench ARGS='rfft --threads 1'
bench: build $(VENV)/.bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
		python -m benchmarks.measured --json build/bench.json --chart build/bench.png $(ARGS)

bench-jobs: build $(VENV)/.jobs $(VENV)/.packages $(VENV)/.models
	python -m benchmarks.jobs $(ARGS)

bench-calls: stand-in $(VENV)/.npu
	python -m benchmarks.calls
	$(A2) $(STAND_IN) -m benchmarks.calls --device npu --libraries build/stand-in

# Example: make bench-sweep ARGS='istft --calls 200 --threads 2'
bench-sweep: build $(VENV)/.torch
	python -m benchmarks.sweep $(ARGS)

bench-scaling: build $(VENV)/.torch
	python -m benchmarks.scaling

bench-model: build $(VENV)/.torch
	python -m benchmarks.modelled $(ARGS)

clean:
	rm -rf build dist out torch_ascend_ops/lib .venv .venv-torch-*
