"""How alike texts are, without Django.

`variants` groups the spellings of one value, and needs only the standard library. `index` ranks concepts for
a value; it loads NumPy, so nothing that `django.setup()` imports may import it.
"""
