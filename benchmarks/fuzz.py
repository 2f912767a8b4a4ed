"""Coverage-guided fuzzing of the parsers. It needs `pip install atheris`, and takes libFuzzer's flags."""

import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
with atheris.instrument_imports(include=["wayside"]):
    from parsers import PARSERS, survives

NAMES = list(PARSERS)


def parse(data: bytes) -> None:
    """The first byte picks the parser."""
    if data:
        survives(NAMES[data[0] % len(NAMES)], data[1:])


if __name__ == "__main__":
    logging.disable()
    with TemporaryDirectory() as corpus:
        for number, name in enumerate(NAMES):
            (Path(corpus) / name).write_bytes(bytes([number]) + PARSERS[name][1])
        atheris.Setup([*sys.argv, "-timeout=10", corpus], parse)
        atheris.Fuzz()
