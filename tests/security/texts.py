"""What would act, if it were ever taken for more than text."""

EVIL = """=EVIL()<x-evil>" x-evil='1' ' x-evil="1" </textarea></title><x-evil>\\{{7*7}}\r\nX-Evil: 1"""
"""A formula, an element, an attribute, a template, and a line of a header or a log."""
SCRIPT = "javascript:evil()"
