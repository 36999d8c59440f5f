import sys

from skewbench.cli import main

sys.exit(main())
