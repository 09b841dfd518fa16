# Each target sets up what it needs. docs/install.md lists the targets and the variables.
.PHONY: build run build-cuda test test-tools generate lint lint-go lint-python python test-python dist clean
.DELETE_ON_ERROR:

# SIMD for fusion and bundle adjustment. Go's other architectures ignore it.
export GOEXPERIMENT := simd

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
# TAGS=nogui leaves out the window, and with it every need for X11 and GL.
TAGS ?=
# GPU=yes or GPU=no overrules the search for an NVIDIA driver.
GPU ?= $(if $(shell PATH="$$PATH:/sbin" ldconfig -p 2>/dev/null | grep -F libcuda.so.1),yes,no)

SETUP := sh assets/setup.sh
LDFLAGS = -X github.com/chiaro/chiaro/ui/cli.Version=$(VERSION)
GO_BUILD = go build -ldflags '$(LDFLAGS)'
NEEDS = $(if $(filter nogui,$(TAGS)),compiler,compiler window)

# The program is linked without libcuda and loads the driver itself, so it starts on any machine.
CUDA_FLAGS = export \
	CGO_CFLAGS="-O2 -g '-I$(CURDIR)/gpu/cuda/include' '-I$$headers'" \
	CGO_LDFLAGS="-O2 -g '-L$(CURDIR)/gpu/cuda/lib' -Wl,--unresolved-symbols=ignore-all,--export-dynamic-symbol=cu*,-z,lazy"
WITH_CUDA = headers=$$($(SETUP) cuda-headers) && $(CUDA_FLAGS)
# Sets $tags, and the flags for CUDA where there are both a driver and headers.
FOR_THIS_MACHINE = tags='$(TAGS)'; \
	if [ $(GPU) = yes ]; then \
		if $(WITH_CUDA); then tags="cuda $$tags"; else echo 'Building for the CPU only.' >&2; fi; \
	fi

build:
	@$(SETUP) packages $(NEEDS)
	@$(FOR_THIS_MACHINE); set -x; $(GO_BUILD) -tags "$$tags" -o bin/chiaro .

run: build
	bin/chiaro $(ARGS)

build-cuda:
	@$(SETUP) packages $(NEEDS)
	@$(WITH_CUDA) && set -x && $(GO_BUILD) -tags 'cuda $(TAGS)' -o bin/chiaro-cuda .

# Without -noreset, Xvfb restarts whenever its last client leaves, and refuses new ones meanwhile.
XVFB = $(if $(DISPLAY),,xvfb-run -a -s '-screen 0 1600x1000x24 -noreset')

# STRICT=yes fails on a test that is skipped although this machine could run it.
PACKAGES ?= ./...
test:
	@$(SETUP) packages compiler window display
	@$(FOR_THIS_MACHINE); set -x; \
	$(XVFB) go test -timeout 40m -tags "$$tags" $(ARGS) $(PACKAGES) \
		$(if $(filter yes,$(STRICT)),-json | go run ./assets/testreport)

# The programs against which the file formats are tested. Without them, those tests are skipped.
test-tools:
	@$(SETUP) packages peers

generate:
	go generate ./sfs/...
	@NVCC=$${NVCC:-$$($(SETUP) nvcc)} && export NVCC && set -x && go generate ./gpu/...

lint: lint-python lint-go

# The linter's shared cache would give it the paths of another checkout.
lint-go: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint
lint-go:
	@$(SETUP) packages compiler window
	@lint=$$($(SETUP) golangci-lint) && set -x && "$$lint" run && GOEXPERIMENT=nosimd "$$lint" run --build-tags nogui ./sfs/... ./ui/screen
	go vet ./...
	go vet -tags nogui ./...
	GOEXPERIMENT=nosimd go vet ./sfs/...
	for os in darwin windows; do GOEXPERIMENT=nosimd GOOS=$$os CGO_ENABLED=0 go vet -tags nogui . ./sfs/... ./gpu/... ./ui/cli || exit 1; done
	@lint=$$($(SETUP) golangci-lint) && $(WITH_CUDA) && set -x && \
		go vet -tags cuda ./... && go vet -tags 'cuda nogui' ./... && "$$lint" run --build-tags cuda ./gpu/...

# ruff checks every Python file, and mypy those that are not test data.
PYTHON_SOURCES = $(wildcard ui/python sfs/prior/train)
lint-python:
	@bin=$$($(SETUP) python-linters) && set -x && "$$bin/ruff" check . && "$$bin/ruff" format --check . && \
		for source in $(PYTHON_SOURCES); do "$$bin/mypy" $$source || exit 1; done

# The wheel holds the library, and the program that chiaro.show opens. Unless GPU=no, both have the
# CUDA back end wherever its headers can be had, since they run without a driver too.
PYTHON ?= /usr/bin/python3
WHEEL_BUILD = .cache/wheel
python: GPU = $(if $(filter Linux,$(shell uname -s)),yes,no)
python: LDFLAGS += -s -w
python:
	@$(SETUP) packages $(NEEDS) python
	@$(FOR_THIS_MACHINE); set -x; \
	$(GO_BUILD) -tags "$$tags" -buildmode=c-shared -o $(WHEEL_BUILD)/libchiaro.so ./ui/python && \
	$(GO_BUILD) -tags "$$tags" -o $(WHEEL_BUILD)/bin/chiaro .
	sh assets/notices.sh $(WHEEL_BUILD)/bin/chiaro > $(WHEEL_BUILD)/THIRD_PARTY_NOTICES.txt
	rm -f dist/chiaro-*.whl
	$(PYTHON) ui/python/build_wheel.py $(WHEEL_BUILD) '$(VERSION)' dist

# Installs the wheel outside the checkout, and tests it there.
test-python: python
	@$(SETUP) packages python-tests display
	site=$$(mktemp -d) && trap 'rm -rf "$$site"' EXIT && \
	$(PYTHON) -m pip install -q --no-index --no-deps --target "$$site" dist/chiaro-*.whl && cd "$$site" && \
	PYTHONPATH="$$site" $(XVFB) $(PYTHON) -B -m unittest discover -s '$(CURDIR)/ui/python/tests'

# An archive unpacks into a prefix such as ~/.local.
ARCHIVE = chiaro-$(VERSION)-linux-$(shell go env GOARCH)
dist: LDFLAGS += -s -w
dist: dist-nogui dist-cpu dist-cuda dist-cuda-nogui
	cd dist && sha256sum $(ARCHIVE)-*.tar.gz > SHA256SUMS

dist-%: TAGS = $(filter-out cpu,$(subst -, ,$*))
dist-%: ROOT = dist/$(ARCHIVE)-$*
dist-%:
	@$(SETUP) packages $(NEEDS)
	rm -rf $(ROOT)
	$(if $(filter cuda,$(TAGS)),$(WITH_CUDA) &&,$(if $(filter nogui,$(TAGS)),CGO_ENABLED=0)) $(GO_BUILD) -tags '$(TAGS)' -o $(ROOT)/bin/chiaro .
	install -Dm644 -t $(ROOT)/share/doc/chiaro README.md $(wildcard CHANGELOG.md LICENSE*)
	install -Dm644 -t $(ROOT)/share/doc/chiaro/docs $(filter-out %.go,$(wildcard docs/*.*))
	cp -r docs/images $(ROOT)/share/doc/chiaro/docs/
	install -Dm644 -t $(ROOT)/share/doc/chiaro/assets/terms assets/terms/*.terms
	sh assets/notices.sh $(ROOT)/bin/chiaro > $(ROOT)/share/doc/chiaro/THIRD_PARTY_NOTICES.txt
	cd $(ROOT)/share && mkdir -p bash-completion/completions zsh/site-functions fish/vendor_completions.d && \
		../bin/chiaro completion bash > bash-completion/completions/chiaro && \
		../bin/chiaro completion zsh > zsh/site-functions/_chiaro && \
		../bin/chiaro completion fish > fish/vendor_completions.d/chiaro.fish
	$(if $(filter nogui,$(TAGS)),,install -Dm644 assets/chiaro.desktop $(ROOT)/share/applications/chiaro.desktop)
	$(if $(filter nogui,$(TAGS)),,install -Dm644 assets/icon.svg $(ROOT)/share/icons/hicolor/scalable/apps/chiaro.svg)
	tar -C dist --owner=0 --group=0 --sort=name -czf $(ROOT).tar.gz $(notdir $(ROOT))
	rm -rf $(ROOT)

clean:
	rm -rf bin dist
