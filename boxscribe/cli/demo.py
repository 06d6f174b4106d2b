"""The demo: run the whole workflow on invented people, and show its results."""

import shlex
from importlib.resources import files

import boxscribe
from boxscribe.cli.display import prediction_line, print_row
from boxscribe.demo.dump import LANGUAGES, write_dump
from boxscribe.errors import BoxscribeError
from boxscribe.schemas.base import fingerprint
from boxscribe.schemas.output_guards import require_outside_versions
from boxscribe.schemas.output_marker import claim
from boxscribe.storage.location import Location

PEOPLE = 400

_CONFIG = "config.toml"
_SYNTHETIC = "This data is synthetic: the people are invented, and the scores say nothing about real text."


def run_demo(out: Location) -> None:
    print(_SYNTHETIC, flush=True)
    require_outside_versions(out, overwrite=False)
    # The fingerprint is constant, so a later demo resumes in an earlier one's folder.
    claim(out, "demo", fingerprint("demo"), [_CONFIG], overwrite=False)
    (out / _CONFIG).write_bytes((files("boxscribe.demo") / _CONFIG).read_bytes())
    for lang in LANGUAGES:
        write_dump(out / "dumps" / f"{lang}.xml.bz2", lang, PEOPLE)
    summary = boxscribe.run((out / _CONFIG).url, accept_drift=True)
    if not summary.passed:
        raise BoxscribeError(f"The demo stopped, for the reason above. Run it again, or first delete {out}.")

    writer, planner = (boxscribe.Run.open(out / "models" / name) for name in ("writer", "planner"))
    for lang in LANGUAGES:
        row = next(boxscribe.Dataset.open(out / "datasets" / lang).rows("test"))
        print(f"\n── {lang}: a row that the models haven't seen ──\n", flush=True)
        print_row(row)
        print(f"\nplanner: {prediction_line(next(planner.predict([row.table])))}")
        print(f"writer:  {prediction_line(next(writer.predict([row.table])))}", flush=True)

    print(f"\n{_SYNTHETIC}\nEverything is in {out}. Describe a table of your own:\n")
    print("""  echo '{"name": "Ada Quill", "birth_date": "May 2, 1931", "occupation": "Poet"}' |""")
    print(f"    boxscribe describe {shlex.quote(str(out / 'models' / 'writer'))} - --lang en")
