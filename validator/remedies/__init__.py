"""What raised findings cost, and the usual fixes for them, tried on unseen rows."""
