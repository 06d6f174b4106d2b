import fsspec.config
import pytest

from boxscribe.errors import InputError
from boxscribe.redaction import redact
from boxscribe.storage.location import Location


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://ida:pass@host/a?sig=abc: gone.", "at https://host/a: gone."),
        ("url='https://ida:p@ss@host:8080/a'", "url='https://host:8080/a'"),
        ("(s3://AKIA:/ab/c+d@bucket/a)", "(s3://bucket/a)"),
        ("--s3_secret_access_key=abc --region=north", "--s3_secret_access_key=[hidden] --region=north"),
        ('{"env": {"AWS_SESSION_TOKEN": "abc"}}', '{"env": {"AWS_SESSION_TOKEN": "[hidden]"}}'),
        ("variables=AWS_ACCESS_KEY_ID=abc,LANG=C", "variables=AWS_ACCESS_KEY_ID=[hidden],LANG=C"),
    ],
)
def test_credentials_are_hidden(text, shown):
    assert redact(text) == str(InputError(text)) == shown


@pytest.mark.parametrize(
    "text",
    ["http://host:8080/ida@home", "s3://bucket/ida@home/part-?.xml", "key = 'name'", "write it as KEY=VALUE.", "a:b@c"],
)
def test_other_text_stays(text):
    assert redact(text) == text


def test_the_secrets_that_this_process_holds_are_hidden_anywhere(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "from/the+environment")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "/run/token")
    monkeypatch.setitem(fsspec.config.conf, "s3", {"client_kwargs": {"aws_session_token": "from the settings"}})
    assert redact("from/the+environment, from the settings, /run/token") == "[hidden], [hidden], /run/token"


def test_a_locations_repr_is_safe_in_a_runners_log():
    assert repr(Location("https://ida:pass@host/a?sig=abc")) == "Location('https://host/a')"


def test_a_buckets_url_takes_no_credentials():
    with pytest.raises(InputError, match=r"^s3://bucket/a: a bucket's URL takes no credentials"):
        Location.of("s3://AKIA:ab/cd@bucket/a")
