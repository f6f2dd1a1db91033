"""How format 1 prepared its data. Only `migrate.py` imports this.

The rest of that work is done by today's readers, as long as the samples in tests/recordings show
that they still do it alike. A reader that changes leaves its old rules here.
"""
