# Each target first installs what it needs: system packages through apt, the rest under build/.

DATA ?=
PYTHON ?= python3
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))

VENV := $(CURDIR)/build/venv
HEAVY := $(CURDIR)/build/heavy
C_FILES = $(shell find include src python/native tests -name '*.[ch]' -o -name '*.cu')

export PYTHONPATH := $(CURDIR)/python

.PHONY: build demo test test-all sanitize lint format wheel clean packages

# The library and the command go into the Python package, which then runs from the checkout.
build: packages
	cmake -S . -B build/release -G Ninja -DSTOKER_TESTS=ON -DSTOKER_WERROR=$(if $(CI),ON,OFF)
	cmake --build build/release
	cmake --install build/release --prefix python/stoker --component Unspecified

demo: build $(if $(DATA),,build/photos)
	build/release/stoker bench "$(or $(DATA),build/photos)"
	build/release/stoker preview "$(or $(DATA),build/photos)" -o sheet.png

test: build $(VENV)/ready
	ctest --test-dir build/release --output-on-failure -j 2
	$(VENV)/bin/pytest tests/python

test-all: test wheel $(HEAVY)/ready
	$(HEAVY)/bin/python -m pytest tests/heavy

sanitize: packages
	cmake -S . -B build/sanitize -G Ninja -DSTOKER_TESTS=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo \
	    -DSTOKER_SANITIZE=address,undefined
	cmake --build build/sanitize
	ctest --test-dir build/sanitize --output-on-failure -j 2

lint: build $(VENV)/ready
	tools/system-packages.sh clang-format clang-tidy
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter-out %.h %_neon.c,$(C_FILES)) | \
	    xargs -P 2 -n 8 clang-tidy --quiet -p build/release
	clang-tidy --quiet $(filter %_neon.c,$(C_FILES)) -- \
	    --target=aarch64-linux-gnu -ffreestanding -std=c11 -Iinclude -Isrc
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy

format: $(VENV)/ready
	clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format .

wheel: packages $(VENV)/ready
	PATH="$(VENV)/bin:$$PATH" PYTHONPATH= tools/build-wheel.sh dist

clean:
	rm -rf build dist python/stoker/bin python/stoker/lib

packages:
	@tools/system-packages.sh build-essential clang cmake ninja-build libjpeg-dev libpng-dev \
	    libcmocka-dev python3-venv git

$(VENV)/ready: tools/requirements.txt | packages
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r $<
	touch $@

# DALI's package on PyPI only downloads from elsewhere, so it comes from conda-forge.
$(HEAVY)/ready:
	$(if $(CONDA),,$(error the tests against DALI need micromamba, mamba or conda on the PATH))
	rm -rf $(HEAVY)
	$(CONDA) create --yes --quiet --prefix $(HEAVY) --channel conda-forge python=3.11 numpy \
	    pillow pytest hypothesis nvidia-dali-python=1.53 pytorch-cpu torchvision
	touch $@

build/photos: | $(VENV)/ready
	$(VENV)/bin/pip install --quiet --no-deps --upgrade --target build/scikit-image scikit-image
	mkdir -p $@
	cd build/scikit-image/skimage/data && cp astronaut.png chelsea.png coffee.png \
	    motorcycle_left.png hubble_deep_field.jpg retina.jpg rocket.jpg $(CURDIR)/$@
