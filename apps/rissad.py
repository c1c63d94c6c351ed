"""RISSAD, from labels to rules: panel serve apps/rissad.py --address 127.0.0.1 --args FILE"""

import sys

from workbench.cli import table_arguments
from workbench.server import app

source, options = table_arguments(sys.argv[1:])
app(source, page="Describe", **options).servable()
