import sys

from corpus_tasks.cli import main

sys.exit(main())
