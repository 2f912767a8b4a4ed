import figures
import pytest
from markdown_table import print_table

OLD = "| Old |\n|---|\n| 1 |\n"


def test_a_commands_tables_take_the_place_of_its_own_alone(capsys):
    print("A remark")
    print_table(("A", "B"), [(r"\1", 2)])
    print_table(("C",), [])
    page = f"{OLD}\nBy `a.py $DATA`:\n\n{OLD}\nText\n\n{OLD}\nBy `b.py`:\n\n{OLD}"
    new = "| A | B |\n|---|---|\n| \\1 | 2 |\n\nText\n\n| C |\n|---|\n"
    printed = capsys.readouterr().out
    assert figures.with_tables(page, "a.py $DATA", printed) == f"{OLD}\nBy `a.py $DATA`:\n\n{new}\nBy `b.py`:\n\n{OLD}"
    with pytest.raises(ValueError, match="no place for the 2 tables"):
        figures.with_tables(page, "b.py", printed)


def test_every_table_of_figures_has_a_script():
    before, *rest = figures.COMMAND.split(figures.PAGE.read_text(encoding="utf-8"))
    assert [table.split()[1] for table in figures.TABLE.findall(before)] == ["Folder"]  # That of the data.
    for command, text in zip(rest[::2], rest[1::2], strict=True):
        assert (figures.ROOT / "benchmarks" / command.split()[0]).is_file() and figures.TABLE.match(text.lstrip())
