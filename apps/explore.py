"""The whole workbench: panel serve apps/explore.py --address 127.0.0.1 --args FILE"""

import sys

from workbench.server import app

app(*sys.argv[1:]).servable()
