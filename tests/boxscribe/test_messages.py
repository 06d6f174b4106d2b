import subprocess
import sys

import pytest

LOG = """
import logging
{setup}
from boxscribe import messages
log = logging.getLogger("boxscribe.stage")
log.info("reading %s", "https://una:secret@host/\\x1b[2J")
log.warning("odd")
"""


@pytest.mark.parametrize(
    ("setup", "printed"),
    [
        ("", "reading https://host/\\x1b[2J\nodd\n"),
        ("logging.basicConfig(format='> %(message)s')", "> reading https://host/\\x1b[2J\n> odd\n"),
        ("logging.getLogger('boxscribe').setLevel('WARNING')", "odd\n"),
    ],
)
def test_a_message_is_printed_once_as_text_and_without_credentials(setup, printed):
    ran = subprocess.run([sys.executable, "-c", LOG.format(setup=setup)], capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr) == ("", printed)
