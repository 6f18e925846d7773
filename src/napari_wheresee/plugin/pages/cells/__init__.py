"""The Cells page: seeing the count, and correcting what is tumour and where classes begin."""
