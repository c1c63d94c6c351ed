"""EnsembleLens: panel serve apps/ensemble_lens.py --address 127.0.0.1 --args FILE"""

import sys

from workbench.server import app

app(*sys.argv[1:], page="Compare").servable()
