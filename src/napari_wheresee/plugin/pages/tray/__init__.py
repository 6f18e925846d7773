"""The Tray page: a folder of slides, exporting them all, and adapting the model."""
