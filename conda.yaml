name: gtsense
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e . # pyproject.toml lists the dependencies
