"""The whole workbench: panel serve apps/explore.py --address 127.0.0.1 --args FILE"""

import sys

from workbench.cli import table_arguments
from workbench.server import app

source, options = table_arguments(sys.argv[1:])
app(source, **options).servable()
