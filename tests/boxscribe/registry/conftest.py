import pytest

from boxscribe.storage.location import Location


@pytest.fixture(params=["disk", pytest.param("s3", marks=pytest.mark.integration)])
def folder(request, tmp_path):
    return Location.of(tmp_path if request.param == "disk" else request.getfixturevalue("s3"))
