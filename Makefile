PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
SOURCES := pyproject.toml constraints.txt

.PHONY: demo test test-slow install lint reference shipped shipped-fields shipped-team studies

demo: .venv/.base
	$(BIN)/shepherd demo

test: .venv/.dev
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile -m 'not slow'

test-slow: .venv/.dev
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

install: .venv/.all

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes @biomejs/biome@2.6.11 ci --error-on-warnings

reference: .venv/.dev
	$(BIN)/python docs/make_reference.py

# Makes the run $(1), in the scenario of that name, from the networks of the run $(2).
borrow = $(BIN)/shepherd import --out build/shipped/$(1) --scenario $(1) --frame goal \
	--collect build/shipped/$(2)/collect/network.npz --drive build/shipped/$(2)/drive/network.npz \
	&& for part in collect drive; do cp build/shipped/$(2)/$$part/dqn.zip build/shipped/$(1)/$$part; done
LAWS := --name small --moves any --max-rules 6 --turn-cost 0.002

# Rebuilds the runs that ship in the package, and the pictures in the docs. A short list is
# replaced only by a clearly better one.
# No network learns `scattered` or `team`, so those runs borrow the networks of `open`.
shipped: .venv/.base
	rm -rf build/shipped
	$(BIN)/shepherd train --out build/shipped/paddock
	$(BIN)/shepherd train --out build/shipped/open --scenario open --frame goal
	$(call borrow,scattered,open)
	for run in paddock open scattered; do \
		$(BIN)/shepherd extract build/shipped/$$run --method ecdt,cnet,c5 || exit; done
	$(BIN)/shepherd extract build/shipped/paddock --method compact --max-rules 12
	$(BIN)/shepherd extract build/shipped/open --method compact --min-fidelity 0.985 --seed 2
	$(BIN)/shepherd distill build/shipped/paddock --max-rules 6 --effort 0.5
	$(BIN)/shepherd distill build/shipped/open --max-rules 6 --sheep 20,50,100
	$(BIN)/shepherd distill build/shipped/open --max-rules 3 --sheep 20,50,100 --moves any \
		--delay 0,5 --max-turn 20,180 --seed 1
	$(BIN)/shepherd distill build/shipped/scattered --max-rules 6 --flocks 30/6,20/5,50/10
	$(MAKE) shipped-fields shipped-team
	$(BIN)/python tools/keep_best.py agents/shipped build/shipped
	rm -rf agents/shipped
	mv build/shipped agents/shipped
	$(BIN)/shepherd replay open --controller compact --out docs/images/episode.gif --force
	$(BIN)/shepherd plot paddock --method c5,cnet,ecdt --out docs/images/polytopes.png --force
	$(BIN)/shepherd plot open --method compact --out docs/images/compact-map.png --force
	$(BIN)/shepherd extract paddock --method compact --sweep docs/images/frontier.png --force
	$(BIN)/shepherd plot open --method small --out docs/images/field-map.png --force
	$(BIN)/shepherd plot open --method smooth --out docs/images/smooth-map.png --force
	$(BIN)/shepherd compare open --controllers heuristic,small --sheep 10:60:10 \
		--neighbours 5:30:5,all --episodes 50 --seed 7 --out build/map --force
	cp build/map/sweep.png docs/images/success-map.png
	$(BIN)/shepherd replay gate --controller small --out docs/images/gate.gif --force
	$(BIN)/shepherd compare team --controllers small --dogs 1:6 --episodes 500 --seed 7 \
		--out build/dogs --force
	cp build/dogs/sweep.png docs/images/dogs.png
	$(BIN)/shepherd compare open --controllers heuristic,small,smooth --delay 0:20:5 \
		--max-turn 10,20,180 --episodes 500 --seed 7 --out build/limits --force
	cp build/limits/sweep.png docs/images/limits.png

shipped-fields:
	$(BIN)/shepherd train --out build/shipped/gate --scenario gate --frame goal
	$(BIN)/shepherd distill build/shipped/gate $(LAWS) --episodes 20 \
		--scenario gate,pen,orchard,random-1:29 --seed 2
	$(call borrow,pen,gate)
	$(call borrow,orchard,gate)
	for run in pen orchard; do for part in collect drive; do \
		cp build/shipped/gate/$$part/small.json build/shipped/$$run/$$part; done; done
	for run in gate pen orchard; do $(BIN)/shepherd extract build/shipped/$$run --method ecdt || exit; done

shipped-team:
	$(call borrow,team,open)
	$(BIN)/shepherd extract build/shipped/team --method ecdt
	$(BIN)/shepherd distill build/shipped/team $(LAWS) --flocks 30/6,20/5,50/10 --dogs 2,3 --episodes 20

# Reruns the published studies, and copies their reports into the docs. DATA is a folder of UCI's
# files. A file in docs/studies sets a study's repeats; without one it is the built-in study.
STUDIES ?= p2 shepherding uci significance causes scaling
RUNS ?= build/studies
studies: .venv/.base
	for study in $(STUDIES); do \
		source=docs/studies/$$study.toml; test -f $$source || source=$$study; \
		$(BIN)/shepherd study $$source --out "$(RUNS)/$$study" --jobs 1 $(if $(DATA),--data "$(DATA)") \
		&& rm -rf docs/studies/$$study && mkdir docs/studies/$$study \
		&& cp -r "$(RUNS)/$$study"/report.md "$(RUNS)/$$study"/*.csv "$(RUNS)/$$study"/study.json \
			"$(RUNS)/$$study"/figures docs/studies/$$study || exit; \
	done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("shepherd needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.base: $(SOURCES) | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes."
	$(PIP) --editable .
	touch $@

.venv/.dev: $(SOURCES) | $(BIN)/python
	$(PIP) --editable '.[dev]'
	touch .venv/.base $@

.venv/.all: $(SOURCES) | $(BIN)/python
	$(PIP) --editable '.[dev,onnx,video,bench,cluster]'
	touch .venv/.base .venv/.dev $@
