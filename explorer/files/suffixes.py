"""What a file's name says about its kind."""

from pathlib import PurePath


def suffix_of(name: str) -> str:
    """A file name's suffix in small letters, without any ".gz": ".csv" for `reviews.CSV.gz`."""
    return PurePath(name.lower().removesuffix(".gz")).suffix
