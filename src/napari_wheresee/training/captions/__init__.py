"""Training a caption model on a laboratory's own reports."""
