import sys

from skewbench.cli import program

sys.exit(program())
