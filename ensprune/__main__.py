"""`python -m ensprune`."""

from workflow_lib.cli.main import main

raise SystemExit(main())
