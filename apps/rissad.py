"""RISSAD, from labels to rules: panel serve apps/rissad.py --address 127.0.0.1 --args FILE"""

import sys

from workbench.server import app

app(*sys.argv[1:], page="Describe").servable()
