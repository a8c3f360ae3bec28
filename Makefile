# Each target makes its own virtual environment; only Python 3.14 is needed.
# Python 3.15 must wait for pygam, which needs a SciPy that has no build for it.
PYTHON ?= python$(shell cat .python-version)

.PHONY: demo test lint docs

demo: .venv-demo/ready
	.venv-demo/bin/validate demo

test: .venv/ready
	.venv/bin/pytest -q -n auto --maxprocesses 4 -m "not slow"

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: .venv/ready
	.venv/bin/python docs/generate.py

.venv-demo/ready: setup.cfg
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -q -e .
	touch $@

.venv/ready: setup.cfg
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q -e ".[test,lint]"
	touch $@
