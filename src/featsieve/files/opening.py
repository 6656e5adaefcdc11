"""Find a file's bytes behind a pipe or an archive, and tell its format from its content."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

import chardet

from featsieve.errors import InputError, listed
from featsieve.files.layout import Layout
from featsieve.files.limits import check_file_size, check_unpacked_size

STANDARD_INPUT = "-"
SAMPLE_BYTES = 1 << 16
# What spreadsheets and databases save today. Rarer ones only cause false matches.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "euc-jp", "cp949", "cp874"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, NotImplementedError)
UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
ARFF_START = re.compile(r"(\s*%.*\n)*+\s*@relation", re.IGNORECASE)
SVMLIGHT_START = re.compile(
    r"(\s*#.*\n|\s*[-+.\deE]+[ \t]*\n)*+\s*[-+.,\deE]+( qid:\d+)?([ \t]+\d+:[-+.\deE]+)++\s*(#|$)",
    re.MULTILINE,
)
FOREIGN_START = re.compile(r"\s*(<[?!]?(xml|html|doctype|table)\b|\[?\s*\{\s*\"|%PDF)", re.I)


class Format(Enum):
    DELIMITED = auto()
    WORKBOOK = auto()
    PARQUET = auto()
    MATLAB = auto()
    ARFF = auto()
    SVMLIGHT = auto()


SIGNATURES = {
    b"PK\x03\x04": Format.WORKBOOK,
    b"\xd0\xcf\x11\xe0": Format.WORKBOOK,
    b"PAR1\x15": Format.PARQUET,
    b"MATLAB 5.0 MAT": Format.MATLAB,
    b"MATLAB 7.3 MAT": Format.MATLAB,
}


@dataclass(frozen=True)
class File:
    """A file's unpacked bytes, which can be read any number of times."""

    name: str
    open: Callable[[], IO[bytes]]
    size_on_disk: int
    given_encoding: str | None
    is_archived: bool = False

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while chunk := stream.read(SAMPLE_BYTES) + stream.readline(SAMPLE_BYTES):
                check_unpacked_size(self.name, stream.tell(), self.size_on_disk)
                yield chunk

    @cached_property
    def start(self) -> bytes:
        return next(self.chunks(), b"")

    @cached_property
    def encoding(self) -> str | None:
        if self.given_encoding:
            return self.given_encoding
        return chardet.detect(self._words(), include_encodings=ENCODINGS)["encoding"]

    def _words(self) -> bytes:
        """The first cells beyond ASCII, since a table's many digits would drown them out."""
        chunk = next((chunk for chunk in self.chunks() if not chunk.isascii()), self.start)
        cells = dict.fromkeys(c for c in re.split(rb"[,;\t\r\n]", chunk) if not c.isascii())
        return b" ".join(cells) if cells and b"\0" not in chunk else chunk

    @cached_property
    def format(self) -> Format:
        for signature, known in SIGNATURES.items():
            if self.start.startswith(signature):
                return known
        if self.name.lower().endswith(".mat") and b"\0" in self.start:
            return Format.MATLAB
        with self.text(newline=None) as stream:
            start = stream.read(SAMPLE_BYTES)
        if FOREIGN_START.match(start):
            raise InputError(f"{self.name} is a document, not a table. Save it as CSV or xlsx.")
        if ARFF_START.match(start):
            return Format.ARFF
        whole_words = start if len(start) < SAMPLE_BYTES else start.rpartition(" ")[0]
        return Format.SVMLIGHT if SVMLIGHT_START.match(whole_words) else Format.DELIMITED

    def text(self, newline: str | None = "") -> IO[str]:
        if self.encoding is None:
            raise InputError(
                f"{self.name} is not text, a workbook, Parquet or a .mat file. Save it as one of "
                "those or, if it is text, name its --encoding."
            )
        codec = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        return io.TextIOWrapper(self.open(), codec, newline=newline)


@contextmanager
def opened(path: str | Path, layout: Layout) -> Iterator[File]:
    """Give the file at `path`, and turn any failure to read its bytes into an `InputError`."""
    name = "standard input" if str(path) == STANDARD_INPUT else Path(path).name
    _check_encoding(layout.encoding)
    try:
        with ExitStack() as cleanup:
            yield _unpacked(name, _rereadable(path, cleanup), layout, cleanup)
    except UnicodeError as error:
        raise InputError(
            f"{name} has bytes that do not fit its encoding ({error}). "
            "Name the right one with --encoding, or save the file as UTF-8."
        ) from error
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {cause}. Check it, or copy it again.") from error


@contextmanager
def damage_reported(file: File, kind: str) -> Iterator[None]:
    """Wrap a call to another library's parser, which may raise anything on a damaged file."""
    try:
        yield
    except (InputError, UnicodeError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in Rust is no ordinary exception.
        raise InputError(
            f"{file.name} is not a readable {kind} file: {str(error).rstrip('.')}. Save it again."
        ) from error


def _check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {encoding!r}. Use a name such as utf-8, gbk or cp1252."
        ) from None


def _rereadable(given: str | Path, cleanup: ExitStack) -> Path:
    """The path itself or, for a pipe, that of a temporary copy."""
    path = Path(given).expanduser()
    if str(given) == STANDARD_INPUT:
        if sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table, or name a file.")
        pipe = sys.stdin.buffer
    elif path.is_fifo():
        pipe = cleanup.enter_context(path.open("rb"))
    elif path.is_file():
        return path
    else:
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{given} {problem}. Give the path of the file that holds the table.")
    copy = Path(cleanup.enter_context(TemporaryDirectory(prefix="featsieve-"))) / "piped"
    with copy.open("wb") as stream:
        shutil.copyfileobj(pipe, stream)
    return copy


def _unpacked(name: str, path: Path, layout: Layout, cleanup: ExitStack) -> File:
    size = path.stat().st_size
    check_file_size(name, size)
    plain = File(name, lambda: path.open("rb"), size, layout.encoding)
    for signature, unpack in UNPACKERS.items():
        if plain.start.startswith(signature):
            return File(name, partial(unpack, path), size, layout.encoding)
    if not plain.start.startswith(b"PK\x03\x04"):
        return plain
    archive = cleanup.enter_context(zipfile.ZipFile(path))
    check_unpacked_size(name, sum(entry.file_size for entry in archive.infolist()), size)
    if WORKBOOK_PARTS.intersection(archive.namelist()):
        return plain
    member = _member(name, archive, layout.sheet)
    return File(member, partial(archive.open, member), size, layout.encoding, is_archived=True)


def _member(name: str, archive: zipfile.ZipFile, wanted: str | int | None) -> str:
    """The table's name in a zip archive, leaving aside folders and what macOS adds."""
    members = [
        entry.filename
        for entry in archive.infolist()
        if not entry.is_dir() and not PurePosixPath(entry.filename).name.startswith(".")
    ]
    chosen = [m for m in members if wanted in (m, PurePosixPath(m).name)] or members
    if len(chosen) != 1:
        raise InputError(f"{name} holds {listed(members) or 'no file'}. Name one with --sheet.")
    if archive.getinfo(chosen[0]).flag_bits & 1:
        raise InputError(f"{name} is protected by a password. Unpack it first.")
    return chosen[0]
