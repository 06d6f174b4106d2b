"""Datasets from published corpora and users' tables. A new format is a subclass of `base.Importer`, and a line here."""

IMPORTERS = {
    "wikibio": "boxscribe.pipelines.imports.wikibio:WikiBio",
    "nema": "boxscribe.pipelines.imports.nema:Nema",
    "rotowire": "boxscribe.pipelines.imports.rotowire:RotoWire",
    "e2e": "boxscribe.pipelines.imports.e2e:E2E",
    "webnlg": "boxscribe.pipelines.imports.webnlg:WebNLG",
    "table": "boxscribe.pipelines.imports.table:UserTable",
}
