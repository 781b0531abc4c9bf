"""Project folders: the form in which configuration enters and leaves a portal."""
