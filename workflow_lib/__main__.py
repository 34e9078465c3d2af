"""`python -m workflow_lib` is the `ensprune` command."""

from workflow_lib.cli.main import main

raise SystemExit(main())
