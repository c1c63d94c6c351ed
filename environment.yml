# micromamba create -f environment.yml, from the checkout.
# conda-forge gives Python; pip installs the locked libraries, some of which are older there.
name: anomaly-workbench
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .
