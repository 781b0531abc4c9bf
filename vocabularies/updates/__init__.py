"""New versions of vocabularies, held until someone has seen their differences."""
