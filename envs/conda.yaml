# One environment for the whole workflow. From the top of a checkout:
#     conda env create --file envs/conda.yaml && conda activate ensprune && pip install --no-deps .
name: ensprune
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - filelock>=4
  - humanfriendly>=10
  - jinja2>=3.1
  - joblib>=1.4
  - matplotlib-base>=3.10
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2.2
  - platformdirs>=4
  - pooch>=1.8
  - pyarrow>=16
  - pydantic>=2.11
  - pyyaml>=6
  - requests>=2.33
  - scikit-learn>=1.6,<1.11
  - scipy>=1.15
  - seaborn-base>=0.13.2
  - skops>=0.14
  - tqdm>=4.66
  - pip
  - pip:
      # conda-forge has no Snakemake, and an older chardet.
      - chardet>=7.8
      - cma>=4
      - pylatexenc>=2.10
      - snakemake[reports]>=9.27,<9.28
