"""EnsembleLens: panel serve apps/ensemble_lens.py --address 127.0.0.1 --args FILE"""

import sys

from workbench.cli import table_arguments
from workbench.server import app

source, options = table_arguments(sys.argv[1:], default="breast-cancer")
app(source, page="Compare", **options).servable()
