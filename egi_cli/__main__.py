"""`python -m egi_cli` is `egi`."""

from egi_cli.cli.main import main

if __name__ == "__main__":
    main()
