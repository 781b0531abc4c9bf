"""The project as a whole: its folder, the wizard for new sources, the pipeline, and the overview pages."""
