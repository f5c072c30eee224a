# Every target but `zip` creates the environment on first use. STACK=oldest picks QGIS 3.40.
# `make test STACK=windows` runs the tests that need no QGIS on Windows Python, under Wine.
STACK ?= current
RUN := STACK=$(STACK) scripts/in-env

.PHONY: postgis demo test lint zip scan reference pictures bench

demo:
	$(RUN) python scripts/demo.py build/demo

test:
ifeq ($(STACK),windows)
	STACK=current scripts/in-env python scripts/platform_runs.py build/linux-classes.npz
	GEOTAXONOMY_LINUX_CLASSES=build/linux-classes.npz $(RUN) pytest -q tests/core
else
	$(RUN) pytest -q --numprocesses=auto --maxprocesses=4 --dist=loadfile
endif

postgis:
	scripts/postgis-env

lint:
	$(RUN) scripts/lint

zip:
	scripts/make-zip dist/geotaxonomy.zip

# The QGIS plugin site blocks a ZIP on any finding of Bandit.
scan: zip
	rm -rf build/zip
	$(RUN) python -m zipfile -e dist/geotaxonomy.zip build/zip
	$(RUN) bandit --quiet --ignore-nosec --recursive build/zip

reference:
	$(RUN) python scripts/write_reference.py

pictures:
	$(RUN) python docs/examples/draw_jobs.py
	$(RUN) python docs/examples/compare_methods.py

bench:
	$(RUN) benchmarks/run $(BENCH)
