# Every target sets up what it needs. To start: Python 3.11 or later, git and make.

PYTHON ?= python3
WORKERS ?= 3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n $(WORKERS)
# A real agent can take half a minute to start while others share its cores.
PYTEST_OFFLINE := TEST_PATIENCE_S=90 $(BIN)/python -m tests.support.offline $(PYTEST)

AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5
OPENCODE_2 := @opencode/cli@2.2.5
# pi needs a newer Node than many systems have.
OTHER_AGENTS := node@22.23.3 @earendil-works/pi-coding-agent@1.10.0 @github/copilot@1.0.102 \
	@google/gemini-cli@0.72.0
AIDER := aider-chat==0.86.2
AGENT_CONCLAVE := agent-conclave==0.2.0
NEOVIM := nvim=0.12.2
PEERS := ttyd=1.7.7 python=3.12
PEERS_BIN := $(CURDIR)/.cache/peers/env/bin
BIOME := @biomejs/biome@2.6.11
DOCKERFILE_LINT := dockerfile-utils@0.16.3
AXE := axe-core@4.14.1
# The last release, from which test-full upgrades.
RELEASE := 93fcda5b18894cbe9d44d05459bba4176567941d
NPM_INSTALL := npm install --no-audit --no-fund --loglevel=error --prefix

TTYD ?= $(shell command -v ttyd)
BENCHES := $(addprefix bench-,terminal scale attention browser conclave gateway crews commons \
	sharing replicas files)

# $(call venv,FOLDER) and $(call install,FOLDER,WHAT), through uv where there is one.
ifneq ($(shell command -v uv),)
venv = uv venv --quiet --python '>=3.11' $(1)
install = uv pip install --quiet --python $(1) --constraints constraints.txt $(2)
else
venv = $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Conductor needs \
	Python 3.11 or later. Name one, as in: make run PYTHON=python3.12")' && $(PYTHON) -m venv $(1)
install = $(1)/bin/python -m pip install --quiet --disable-pip-version-check \
	--constraint constraints.txt $(2)
endif

.PHONY: run test test-real test-full lint bench $(BENCHES) soak vendor pins chromium installed-copies always

run: .venv/.product  ## Serve, and open a signed-in browser. More flags go in ARGS.
	$(BIN)/conductor serve --open $(ARGS)

desktop: .venv/.desktop  ## The desktop app.
	$(BIN)/conductor desktop $(ARGS)

test: chromium  ## Stub agents, a real server and a real browser.
	$(PYTEST) $(ARGS)

test-real: chromium .cache/agents/.done .cache/axe/.done installed-copies  ## Real agents, installations, axe.
	$(PYTEST_OFFLINE) -m 'real and not full' $(ARGS)

test-full: chromium .cache/agents/.done .cache/other-agents/.done .cache/aider/.done \
		.cache/neovim/.done installed-copies fresh-clone .cache/release/.done  ## Long runs.
	$(PYTEST_OFFLINE) -m full $(ARGS)

lint: .venv/.tools .venv/.desktop .cache/biome/.done .cache/dockerfile/.done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint --lint web/templates
	.cache/biome/node_modules/.bin/biome ci --colors=off --error-on-warnings
	.cache/dockerfile/node_modules/.bin/dockerfile-utils lint Dockerfile

bench:  ## All of them, one at a time. ARGS goes to the first.
	$(MAKE) bench-terminal
	$(MAKE) --jobs=1 --keep-going ARGS= $(filter-out bench-terminal,$(BENCHES))

bench-terminal: .venv/.tools $(if $(TTYD),,.cache/peers/.done)
	TTYD=$(or $(TTYD),$(PEERS_BIN)/ttyd) \
		$(BIN)/python -m bench.termbench pty ttyd terminado conductor $(ARGS)

bench-scale: .venv/.tools
	$(BIN)/python -m bench.scale $(ARGS)

bench-attention: .venv/.tools
	$(BIN)/python -m bench.attention

bench-crews: .venv/.tools
	$(BIN)/python -m bench.crews $(ARGS)

bench-browser: chromium
	$(BIN)/python -m bench.browser $(ARGS)

bench-commons: .venv/.tools
	$(BIN)/python -m bench.commons
	$(BIN)/python -m bench.radar $(ARGS)

bench-conclave: .venv/.tools .cache/agents/.done .cache/agent-conclave/.done
	$(BIN)/python -m tests.support.offline $(BIN)/python -m bench.conclave

bench-files: .venv/.tools
	$(BIN)/python -m bench.files $(ARGS)

bench-gateway: .venv/.tools .cache/agents/.done
	$(BIN)/python -m tests.support.offline $(BIN)/python -m bench.gateway $(ARGS)

bench-sharing: chromium
	$(BIN)/python -m tests.support.offline $(BIN)/python -m bench.sharing

bench-replicas: .venv/.tools  ## Needs PostgreSQL and Redis or Valkey, which it starts itself.
	$(BIN)/python -m bench.replicas

.PHONY: screenshot fresh-clone
screenshot: chromium .cache/agents/.done  ## The README's picture.
	TEST_PATIENCE_S=90 $(BIN)/python -m tests.support.offline $(BIN)/python -m scripts.screenshot

soak: .venv/.tools  ## Kills and a full disk under load, and then growth. Needs Linux.
	$(BIN)/python -m bench.soak $(ARGS)

vendor: .venv/.product
	$(BIN)/python scripts/vendor.py

pins:  ## Needs uv.
	echo '# The versions that are tested. `make pins` writes this file.' > constraints.new
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --extra desktop --no-header \
		--no-annotate pyproject.toml >> constraints.new
	mv constraints.new constraints.txt

# Set-up

$(BIN)/python:
	$(call venv,.venv)

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing Conductor into .venv'
	@$(call install,.venv,--editable .)
	@touch $@

.venv/.tools: pyproject.toml constraints.txt | $(BIN)/python
	$(call install,.venv,--editable '.[dev]')
	touch $@ .venv/.product

# Qt is large, so only what needs it asks for it.
.PHONY: desktop
test-real test-full: .venv/.desktop
.venv/.desktop: pyproject.toml constraints.txt | $(BIN)/python
	$(call install,.venv,--editable '.[desktop]')
	touch $@ .venv/.product

chromium: .venv/.tools
	$(BIN)/python -m tests.support.chromium

# A .pins file changes only when its versions do, so nothing else makes a folder stale.
.cache/agents/.pins: PINS = $(AGENTS) $(OPENCODE_2)
.cache/other-agents/.pins: PINS = $(OTHER_AGENTS)
.cache/aider/.pins: PINS = $(AIDER)
.cache/agent-conclave/.pins: PINS = $(AGENT_CONCLAVE)
.cache/neovim/.pins: PINS = $(NEOVIM)
.cache/peers/.pins: PINS = $(PEERS)
.cache/biome/.pins: PINS = $(BIOME)
.cache/dockerfile/.pins: PINS = $(DOCKERFILE_LINT)
.cache/axe/.pins: PINS = $(AXE)
.cache/release/.pins: PINS = $(RELEASE)
.cache/%/.pins: always
	@mkdir -p $(@D)
	@echo '$(PINS)' | cmp -s - $@ || echo '$(PINS)' > $@

.cache/agents/.done: .cache/agents/.pins
	$(NPM_INSTALL) $(@D) $(AGENTS)
	$(NPM_INSTALL) $(@D)/opencode-2 $(OPENCODE_2)
	touch $@

.cache/other-agents/.done: .cache/other-agents/.pins
	$(NPM_INSTALL) $(@D) $(OTHER_AGENTS)
	touch $@

# aider pins its own dependencies, which differ from ours, and needs Python 3.12 or older.
.cache/aider/.done: .cache/aider/.pins
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $(AIDER)
	touch $@

# What the terminal is measured against, and the Python that agent-conclave needs.
.cache/peers/.done: .cache/peers/.pins
	micromamba create --quiet --yes --channel conda-forge --prefix $(CURDIR)/$(@D)/env $(PEERS)
	touch $@

# What `conclave` is measured against.
.cache/agent-conclave/.done: .cache/agent-conclave/.pins .cache/peers/.done
	$(PEERS_BIN)/python -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $(AGENT_CONCLAVE)
	touch $@

# A current Neovim, beside the system's.
.cache/neovim/.done: .cache/neovim/.pins
	micromamba create --quiet --yes --channel conda-forge --prefix $(CURDIR)/$(@D)/env $(NEOVIM)
	touch $@

.cache/biome/.done: .cache/biome/.pins
	$(NPM_INSTALL) $(@D) $(BIOME)
	touch $@

.cache/dockerfile/.done: .cache/dockerfile/.pins
	$(NPM_INSTALL) $(@D) $(DOCKERFILE_LINT)
	touch $@

.cache/axe/.done: .cache/axe/.pins
	$(NPM_INSTALL) $(@D) $(AXE)
	touch $@

.cache/release/.done: .cache/release/.pins
	@git cat-file -e $(RELEASE) || { echo 'This clone lacks the last release: git fetch --unshallow'; false; }
	rm -rf $(@D)/venv
	$(call venv,$(@D)/venv)
	$(call install,$(@D)/venv,"git+file://$(CURDIR)@$(RELEASE)")
	touch $@

# As `make run` leaves it.
fresh-clone: installed-copies
	git clone --quiet . .cache/installed/clone
	$(MAKE) -C .cache/installed/clone .venv/.product

installed-copies: .venv/.tools
	rm -rf .cache/installed
	$(BIN)/python -m scripts.image .cache/installed/wheel  # builds one, as the Dockerfile does
	$(call venv,.cache/installed/git)
	$(call install,.cache/installed/git,"git+file://$(CURDIR)")
