"""What a machine needs for the app to run, and how to get what it lacks.

The set-up scripts use this before anything is installed. So it imports only the standard library,
and Python 3.8 can read it.
"""

VERSION = "0.1.0"
