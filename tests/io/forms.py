"""One small table, and the many ways in which people save it."""

import bz2
import gzip
import lzma
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyreadstat


def clinic(n_rows=60):
    rng = np.random.default_rng(0)
    ill = np.arange(n_rows) % 3 == 0
    return pd.DataFrame(
        {
            "age": rng.integers(20, 80, n_rows) + 15 * ill,
            "marker": (rng.normal(size=n_rows) + 2 * ill).round(2),
            "income": rng.uniform(500, 90_000, n_rows).round(1),
            "ward": rng.choice(["north", "south", "east"], n_rows),
            "noise": np.where(np.arange(n_rows) % 11 == 4, np.nan, rng.random(n_rows).round(4)),
            "outcome": np.where(ill, "ill", "well"),
        }
    )


def lines(frame, **options):
    return frame.to_csv(index=False, **options).splitlines()


def text(make, encoding="utf-8", end="\n"):
    return lambda frame, path: path.write_bytes((end.join(make(frame)) + end).encode(encoding))


def restyled(style, **options):
    def make(frame):
        floats = frame.select_dtypes(float)
        styled = floats.map(lambda value: style(f"{value:,}"), na_action="ignore")
        return lines(frame.assign(**styled), **options)

    return text(make)


def inserted(position, *extra):
    return text(lambda frame: [*lines(frame)[:position], *extra, *lines(frame)[position:]])


def zipped(frame, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/table.csv", frame.to_csv(index=False))
        archive.writestr("__MACOSX/export/._table.csv", b"\0\5")


def workbook(frame, path, **options):
    with path.open("wb") as stream, pd.ExcelWriter(stream, engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["Exported on Monday"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", index=False, **options)


def open_document(frame, path):
    def cell(value):
        if isinstance(value, str):
            kind = f'office:value-type="string"><text:p>{escape(value)}</text:p>'
        else:
            kind = ">" if pd.isna(value) else f'office:value-type="float" office:value="{value}">'
        return f"<table:table-cell {kind}</table:table-cell>"

    rows = [frame.columns, *frame.itertuples(index=False)]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="Data">{body}</table:table>'
            "</office:document-content>",
        )


def arff(frame, is_sparse=False):
    kinds = {
        name: "{" + ",".join(sorted(set(column))) + "}" if column.dtype == "str" else "numeric"
        for name, column in frame.items()
    }
    rows = lines(frame, na_rep="?")[1:]
    if is_sparse:
        rows = ["{" + ",".join(f"{j} {v}" for j, v in enumerate(r.split(","))) + "}" for r in rows]
    attributes = [f"@attribute {name} {kind}" for name, kind in kinds.items()]
    return ["% A clinic", "@relation clinic", *attributes, "@data", *rows]


def keel(frame):
    declared = [
        line.replace(" numeric", " real [0.0, 1.0]").replace(" {", "{") for line in arff(frame)
    ]
    at = declared.index("@data")
    rows = [row.replace("?", "<null>").replace(",", ", ") for row in declared[at:]]
    return [*declared[1:at], "@inputs age, marker", "@outputs outcome", *rows]


def wrapped(frame, **options):
    return ['"' + line.replace('"', '""') + '"' for line in lines(frame, **options)]


def mixed_case(frame):
    shouted = frame["outcome"].where(frame.index % 7 != 1, frame["outcome"].str.upper())
    return lines(frame.assign(outcome=shouted))


FORMS = {
    "plain": text(lines),
    "crlf": text(lines, end="\r\n"),
    "cr": text(lines, end="\r"),
    "byte order mark": text(lines, "utf-8-sig"),
    "utf-16": text(lambda f: lines(f, sep="\t"), "utf-16"),
    "utf-16 unmarked": text(lines, "utf-16-le"),
    "semicolons": text(lambda f: lines(f, sep=";")),
    "bars": text(lambda f: lines(f, sep="|")),
    "aligned with spaces": text(lambda f: f.to_string(index=False, na_rep="NA").splitlines()),
    "space after comma": text(lambda f: [line.replace(",", ", ") for line in lines(f)]),
    "padded cells": text(lambda f: [f" {line.replace(',', '  ,')} " for line in lines(f)]),
    "all quoted": text(lambda f: lines(f, quoting=1)),
    "trailing separator": text(lambda f: [f"{line}," for line in lines(f)]),
    "trailing separator in rows": text(lambda f: [lines(f)[0], *(f"{r}," for r in lines(f)[1:])]),
    "empty columns": text(lambda f: [f",{line.replace(',', ',,', 1)}" for line in lines(f)]),
    "decimal comma": text(lambda f: lines(f, sep=";", decimal=",")),
    "quoted decimal comma": text(lambda f: lines(f, decimal=",")),
    "thousands commas": restyled(str),
    "thousands points": restyled(lambda n: n.translate(str.maketrans(".,", ",.")), sep=";"),
    "thousands spaces": restyled(lambda n: n.replace(",", "\xa0").replace(".", ","), sep=";"),
    "typographic minus": restyled(lambda n: n.replace("-", "−")),
    "question marks": text(lambda f: lines(f, na_rep="?")),
    "NA": text(lambda f: lines(f, na_rep="NA")),
    "None": text(lambda f: lines(f, na_rep="None")),
    "spreadsheet errors": text(lambda f: lines(f, na_rep="#DIV/0!")),
    "mixed case": text(mixed_case),
    "title": inserted(0, "Clinic visits, 2024", ""),
    "padded title": inserted(0, "Clinic visits,,,,,", ",,,,,"),
    "export details": inserted(0, "Exported by,Ana", "Rows,60", "# version 2"),
    "separator hint": text(lambda f: ["sep=;", *lines(f, sep=";")]),
    "block names": inserted(0, "Person,,,Stay,,"),
    "two headers": inserted(0, "X1,X2,X3,X4,X5,Y"),
    "units": inserted(1, "years,mg/dl,EUR,,%,"),
    "repeated header": inserted(30, "", "Second half", "age,marker,income,ward,noise,outcome"),
    "empty rows": inserted(10, "", ",,,,,", "   "),
    "total": inserted(61, "Total,1.5,2.5,,3.5,", "Source: the ward's books"),
    "gzip": lambda f, path: path.write_bytes(gzip.compress(f.to_csv(index=False).encode())),
    "bzip2": lambda f, path: path.write_bytes(bz2.compress(f.to_csv(index=False).encode())),
    "bzip2 -1": lambda f, path: path.write_bytes(bz2.compress(f.to_csv(index=False).encode(), 1)),
    "xz": lambda f, path: path.write_bytes(lzma.compress(f.to_csv(index=False).encode())),
    "wrapped lines": text(wrapped),
    "wrapped lines with quotes": text(lambda f: wrapped(f, quoting=2, sep=";"), end="\r\n"),
    "wrapped header": text(lambda f: [wrapped(f, quoting=2)[0], *lines(f)[1:]]),
    "zip": zipped,
    "xlsx": workbook,
    "xlsx with margins": lambda f, path: workbook(f, path, startrow=3, startcol=2),
    "ods": open_document,
    "parquet": lambda f, path: f.to_parquet(path),
    "feather": lambda f, path: f.to_feather(path),
    "sav": lambda f, path: pyreadstat.write_sav(f, path),
    "zsav": lambda f, path: pyreadstat.write_sav(f, path, compress=True),
    "dta": lambda f, path: f.to_stata(path, write_index=False, version=118),
    "old dta": lambda f, path: f.to_stata(path, write_index=False),
    "xpt": lambda f, path: pyreadstat.write_xport(f, path),
    "keel arff": text(keel),
    "arff with trailing commas": text(lambda f: [r + "," * r[0].isdigit() for r in arff(f)]),
    "arff": text(arff),
    "sparse arff": text(lambda f: arff(f, is_sparse=True)),
}
