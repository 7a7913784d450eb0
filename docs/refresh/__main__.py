"""Rewrite what the manual takes from the program: the options, the blocks of output and the pictures.

Usage: python docs/refresh [options] [outputs] [pictures]. The pictures need Chromium.
"""

import sys

from options_page import write_options
from pictures import write_pictures
from printed import write_outputs

for name, write in {
    "options": write_options,
    "outputs": write_outputs,
    "pictures": write_pictures,
}.items():
    if name in sys.argv[1:] or not sys.argv[1:]:
        write()
