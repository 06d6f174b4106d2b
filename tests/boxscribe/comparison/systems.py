"""Three systems of known quality, for 30 invented people."""

from tests.training.people import write_dataset

HOSTILE = "</script><script>document.title='ran'</script><img src='pixel.png'>"


def write_systems(folder):
    """`exact` writes the references. `liar` adds a town to every third, and `terse` cuts all, most of all the fifth."""
    dataset = write_dataset(folder / "people", train=(8,), valid=(4,), test=(30,))
    rows = list(dataset.rows("test"))
    outputs = {
        "exact": [row.sentence for row in rows],
        "liar": [row.sentence[:-1] + " from Zürich" * (at % 3 == 0) + "." for at, row in enumerate(rows)],
        "terse": [HOSTILE if at == 4 else row.sentence.partition(" is")[0] for at, row in enumerate(rows)],
    }
    for name, lines in outputs.items():
        (folder / f"{name}.txt").write_text("\n".join(lines))
    return dataset, [folder / f"{name}.txt" for name in outputs]
