import sys

from safefetch.cli import main

sys.exit(main())
