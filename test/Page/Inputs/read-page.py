"""usage: read-page.py PAGE SOURCE

Fails unless the page shows the source as it is, and can neither run nor load anything.
Prints each finding on a line.
"""

import sys
from html.parser import HTMLParser
from pathlib import Path

TAGS = """html meta title style h1 h2 h3 p a b i small section aside article div span code pre
details summary dl dt dd svg path rect text""".split()


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.lines, self.findings, self.into = [], [], None

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS, tag
        for name, value in attributes:
            assert name != "src" and not name.startswith("on"), name
            assert name != "href" or value.startswith("#"), value
        if tag == "code":
            self.into = []
            self.lines.append(self.into)
        elif tag == "article":
            self.into = [dict(attributes)["class"] + ":"]
            self.findings.append(self.into)

    def handle_endtag(self, tag):
        if tag in ("code", "article"):
            self.into = None

    def handle_data(self, data):
        if self.into is not None:
            self.into.append(data)


page = Page()
page.feed(Path(sys.argv[1]).read_text(encoding="utf-8"))
source = Path(sys.argv[2]).read_text(encoding="utf-8", errors="replace")
assert ["".join(line) for line in page.lines] == source.splitlines()
for finding in page.findings:
    print(" ".join(" ".join(finding).split()))
