"""How long jobs tell a caller how far they are."""

from collections.abc import Callable, Collection, Iterator

Progress = Callable[[str, float, float], None]
"""Called with a task's name, the work done and the work in all."""
READING = "Reading the drives"  # Its work is counted in kilometres.


def silent(task: str, done: float, total: float) -> None:
    """The progress of a caller who did not ask for any."""


def counted[Item](items: Collection[Item], task: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(task, done, len(items))
        yield item
    progress(task, len(items), len(items))
