"""What the model is told, as text files."""

from functools import partial

from mathstation.runtime.prose import text_file

prompt = partial(text_file, __name__)
