"""What passes between a host and this program: JSON and raw arrays, and never a pickle."""
