"""The pack that an import is labelled with, and stores."""

import json
import logging
import re

from boxscribe.errors import InputError
from boxscribe.pipelines.languages.pack import PACK_FORMAT, ImportColumns, Pack

_log = logging.getLogger(__name__)

_CODE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]+)*")


def choose_pack(lang: str, columns: ImportColumns | None) -> Pack:
    """Ours for the language, or a neutral one, with the columns that are no fields added to it."""
    code = lang.lower().replace("_", "-")
    if not _CODE.fullmatch(code):
        raise InputError(f"--lang {lang}: this is no language code. Give one such as en, tr or pt-BR.")
    try:
        text = Pack.shipped(code.partition("-")[0]).text
    except InputError:
        _log.warning("There is no language pack for '%s', so labels are derived without stop words.", code)
        text = f'# A neutral pack: no stop words, and months from CLDR.\nversion = {PACK_FORMAT}\nlang = "{code}"\n'
    if columns:
        keys = (f"{role} = {json.dumps(key, ensure_ascii=False)}\n" for role, key in columns.model_dump().items())
        text += "\n[columns]\n" + "".join(keys)
    return Pack.load(text, f"the pack for '{code}'")
