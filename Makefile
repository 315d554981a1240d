# Each target is explained in CONTRIBUTING.md.

RELEASE := $(or $(CARGO_TARGET_DIR),target)/release/kubesmith
# Name another, and nothing is compiled.
KUBESMITH ?= $(RELEASE)
COMPILED := $(if $(filter $(RELEASE),$(KUBESMITH)),kubesmith)

# For `packages` and `verify`.
BINARIES ?=
DISTROS ?= all
OUT ?= dist
FLAGS ?=
HOSTS ?=
VERIFY_FLAGS ?=
export BINARIES HOSTS

.PHONY: packages verify verify-cluster verify-node verify-vm test test-all test-sweep lint bench dist setup kubesmith
.NOTPARALLEL:

packages: $(COMPILED)
	@scripts/packages $(KUBESMITH) --distro '$(DISTROS)' --out '$(OUT)' $(FLAGS)

verify: packages
	scripts/verify $(KUBESMITH) '$(OUT)' $(VERIFY_FLAGS)

verify-cluster: $(COMPILED)
	scripts/verify-cluster $(KUBESMITH) $(VERIFY_FLAGS)

verify-node: $(COMPILED)
	scripts/verify-node $(KUBESMITH) $(VERIFY_FLAGS)

verify-vm: $(COMPILED)
	scripts/verify-vm $(KUBESMITH) $(VERIFY_FLAGS)

# Many tests wait for the disk or the clock, so there are more threads than cores.
test:
	@scripts/setup --quick
	cargo test --locked --no-fail-fast -- --skip slow:: --test-threads $$((3 * $$(nproc)))

test-all: setup
	scripts/test-all

test-sweep: setup
	cargo test --locked --tests -- sweep:: --skip clusters::
	cargo test --locked --test cluster -- --test-threads 1 sweep::
	KUBESMITH_LARGE_PROGRAMS=1 cargo test --locked --test verify -- broken::

lint:
	@scripts/setup --quick
	cargo fmt --check
	cargo clippy --locked --all-targets --all-features -- -D warnings
	grep -rlIE '^#!.*\b(ba)?sh$$|^# shellcheck shell=' --exclude='*.j2' --exclude-dir=golden .ci benches examples fuzz/run pkg scripts templates tests | xargs shellcheck
	"$$(scripts/conda-env cargo-deny=0.19)/bin/cargo-deny" --locked check bans licenses sources

bench: setup kubesmith
	scripts/bench $(RELEASE)

dist:
	scripts/dist '$(OUT)'

setup:
	@scripts/setup

kubesmith:
	cargo build --release --locked
