"""Starts the command line from a checkout. It is not in the wheel, where a user's own may be."""

from widgets.command_line import main

if __name__ == "__main__":
    main()
