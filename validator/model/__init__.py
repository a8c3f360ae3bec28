"""Model files and objects, behind one interface."""
