"""Training and evaluating a caption model on a table of reports and their images."""
