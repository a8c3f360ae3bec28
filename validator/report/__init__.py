"""Results and findings in; charts, HTML, PDF and other views out."""
