"""What every package needs: errors, files, the log, progress, names, tables and pages."""
