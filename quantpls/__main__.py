import sys

from quantpls.cli import main

sys.exit(main())
