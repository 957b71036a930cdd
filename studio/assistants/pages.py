"""The pages of PDFs and TIFFs in a batch, each of which is converted as a picture of its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from studio.errors import InkdeskError
from studio.files.formats import by_name
from studio.files.pictures import count_pages, open_page

_LEAST_DIGITS = 2


class PageList:
    """`sources` are the files, with a name such as `book.pdf/book-p01.pdf` for each page among several."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.sources: list[Path] = []
        self._indices: dict[Path, int] = {}
        for file in files:
            count = _count(file)
            digits = max(len(str(count)), _LEAST_DIGITS)
            pages = {
                file / f"{file.stem}-p{n + 1:0{digits}}{file.suffix}": n for n in range(count) if count > 1
            }
            self._indices |= pages
            self.sources += pages or [file]

    @contextmanager
    def as_file(self, source: Path) -> Iterator[Path]:
        """A file with the source's stem that holds it alone. Errors name the page, and not that file."""
        if source not in self._indices:
            yield source
            return
        with TemporaryDirectory() as folder:
            image, path = open_page(source.parent, self._indices[source]), Path(folder, f"{source.stem}.tif")
            image.save(path, dpi=image.info.get("dpi"))
            del image
            try:
                yield path
            except InkdeskError as error:
                error.args = (str(error).replace(str(path), str(source)),)
                raise


def _count(file: Path) -> int:
    found = by_name(file)
    with suppress(InkdeskError):  # converting it reports why
        return count_pages(file) if file.is_file() and (not found or found.pages) else 1
    return 1
