# micromamba create -f environment.yml
name: augcourse
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  # conda-forge lacks Grain and PIX, and its JAX and NumPy lag behind, so pip installs the libraries.
  - pip:
      - --constraint=constraints.txt
      - .
