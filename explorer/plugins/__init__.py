"""Users' own layers and tasks: what they say of themselves, and what is measured of them.

A file's text is only parsed here. It runs in the examiner and in the workers, and nowhere else.
"""
