"""Lessons and homework: their figures, claims and catalogue. Nothing here needs torch or Qt."""
