name: reduction-lab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - holoviews>=1.20
  - jupyterlab
  - matplotlib-base>=3.7
  - nh3>=0.2.18
  - numpy>=2
  - panel>=1.9
  - markdown-it-py>=3
  - linkify-it-py<3  # Panel asks for any, but markdown-it-py needs this.
  - mdit-py-plugins>=0.4
  - ml_dtypes>=0.5
  - platformdirs>=3
  - pygments
  - pyopencl>=2024.2.7
  - python-fastjsonschema>=2.19
  - pyyaml>=6
  - tabulate>=0.9
  # A driver for the CPU. Plain `pocl` would bring its experimental back end for CUDA too.
  - pocl-cpu>=7
  # The system's own drivers, and so the GPU. Only mamba and micromamba read these lines: conda skips them.
  - sel(linux): ocl-icd-system
  - sel(osx): ocl_icd_wrapper_apple
  - sel(win): intel-opencl-rt  # There PoCL needs Microsoft's linker.
  # The extra `peers`
  - mako
  - numba
  - psutil
  # The extra `site`
  - furo
  - myst-parser>=4
  - nbclient
  - sphinx>=8
  # Tests and checks
  - beautifulsoup4
  - hypothesis
  - mypy
  - pytest
  - pytest-xdist
  - ruff
  - setuptools>=77
  - pip
  - pip:
      - ziglang==0.17.1
      - axe-playwright-python
      - playwright
      - selenium
      - -e .
