"""Reshaping a vocabulary: merging, moving and deprecating many concepts, and importing an edited sheet."""
