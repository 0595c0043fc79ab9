"""The benchmarks' figures are kept in figures/, and the docs' tables are made from those files.

    python benchmarks/figures.py

In a page, `<!-- figures: NAME ... -->` stands before each such table, which joins those files' rows.
"""

import json
import re
from pathlib import Path

from common import ROOT, commit, hardware
from transkg.report.tables import markdown
from transkg.writing import write_text

FOLDER = Path(__file__).with_name("figures")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TABLE = re.compile(r"(<!-- figures: (.+) -->\n\n)(?:\|.*\n)*")


def publish(name, header, rows):
    """Print a table, and keep it with what it was measured on."""
    print(f"{name}: {hardware()}\n\n{markdown(header, rows)}\n", flush=True)
    about = json.dumps({"hardware": hardware(), "commit": commit(), "header": header})
    lines = ",\n".join(json.dumps(each, ensure_ascii=False) for each in rows)
    write_text(FOLDER / f"{name}.json", f'{about[:-1]}, "rows": [\n{lines}\n]}}\n')


def with_tables(text):
    def table(found):
        parts = [json.loads((FOLDER / f"{name}.json").read_bytes()) for name in found[2].split()]
        rows = [row for part in parts for row in part["rows"]]
        return f"{found[1]}{markdown(parts[0]['header'], rows)}\n"

    return TABLE.sub(table, text)


if __name__ == "__main__":
    for page in PAGES:
        write_text(page, with_tables(page.read_text(encoding="utf-8")))
