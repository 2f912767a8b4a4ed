"""Reading a closed month's package as the client does."""

import hashlib
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit
from zipfile import ZipFile


class LinkCollector(HTMLParser):
    def __init__(self):
        super().__init__()
        self.links = []

    def handle_starttag(self, tag, attrs):
        self.links += [value for name, value in attrs if name in ("href", "src")]


def unpack_package(path, directory):
    """Assert that the checksums cover all files and that links from the report reach all of them."""
    with ZipFile(path) as archive:
        archive.extractall(directory)
    files = {file.resolve() for file in directory.rglob("*") if file.is_file()}
    lines = [line.split("  ") for line in (directory / "SHA256SUMS.txt").read_text().splitlines()]
    assert {(directory / name).resolve(): checksum for checksum, name in lines} == {
        file: hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.name != "SHA256SUMS.txt"
    }
    targets = {(directory / "report.html").resolve()}
    for page in directory.rglob("*.html"):
        (collector := LinkCollector()).feed(page.read_text(encoding="utf-8"))
        urls = [urlsplit(link) for link in collector.links]
        assert not any(url.scheme or url.netloc or url.path.startswith("/") for url in urls)
        targets |= {(page.parent / unquote(url.path)).resolve() for url in urls if url.path}
    assert targets == files
    return directory
