"""Reading the zip files behind OpenRaster and Krita, within a limit on what they unpack to."""

import gzip
import io
import threading
import zipfile
from typing import IO
from xml.etree import ElementTree

import numpy as np

from studio.errors import InkdeskError

# Bytes beyond the file's own size. Inkdesk stores entries as they are, so its own files are never too large.
MAX_UNPACKED = 4 << 30
_MAX_XML = 16 << 20
_BLOCK = 1 << 20


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except zipfile.BadZipFile as error:
            raise InkdeskError("the file is damaged or incomplete (its end is missing)") from error
        self._entries = {
            _normalised(entry.filename): entry for entry in self._zip.infolist() if not entry.is_dir()
        }
        self.unread = set(self._entries)
        self.size = file.seek(0, io.SEEK_END)
        self._bytes_left = MAX_UNPACKED + self.size
        self._lock = threading.Lock()
        # zipfile never gives more of an entry than the size listed for it.
        self._count_unpacked(sum(entry.file_size for entry in self._entries.values()))

    def __contains__(self, name: str) -> bool:
        return _normalised(name) in self._entries

    def open(self, name: str) -> IO[bytes]:
        self.unread.discard(_normalised(name))
        return self._zip.open(self._entries[_normalised(name)])

    def read(self, name: str) -> bytes:
        """A whole entry, with its checksum verified. For any thread."""
        with self._lock, self.open(name) as file:
            return file.read()

    def xml(self, name: str) -> ElementTree.Element:
        if name not in self:
            raise InkdeskError("it is a zip file, but not an OpenRaster or Krita drawing")
        if self._entries[name].file_size > _MAX_XML + self.size:
            raise InkdeskError(f"its {name} is over the limit of {_MAX_XML >> 20} MB")
        with self.open(name) as file:
            return ElementTree.parse(file).getroot()

    def gunzipped(self, name: str) -> bytes:
        """An entry that is a gzip file in its turn, and so lists no size."""
        blocks = []
        with self.open(name) as packed, gzip.open(packed) as file:
            while block := file.read(_BLOCK):
                self._count_unpacked(len(block))
                blocks.append(block)
        return b"".join(blocks)

    def array(self, name: str) -> np.ndarray:
        return np.load(io.BytesIO(self.gunzipped(name)), allow_pickle=False)

    def _count_unpacked(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise InkdeskError(f"it unpacks to more than the limit of {MAX_UNPACKED >> 30} GB")


def _normalised(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./").removeprefix("/")
