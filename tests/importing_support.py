"""What the importer's test modules share."""

import pytest

import mathstation
from mathstation.problems import ProblemError


def imported(kind, content, folder, **settings):
    """Imports text or bytes. With None, the file `input` in the folder is used as it is."""
    if content is not None:
        (folder / "input").write_bytes(content if isinstance(content, bytes) else content.encode())
    result = mathstation.import_file(kind, folder / "input", settings)
    assert mathstation.verify(result.data).valid
    return result


def refusal(kind, content, folder, **settings):
    with pytest.raises(ProblemError) as caught:
        imported(kind, content, folder, **settings)
    return str(caught.value).replace(str(folder), "")
