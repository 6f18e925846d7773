"""A patient's slides together: their markers, ISH, the final HER2 status and the report."""
