"""Arguments, config, rules and the choice of checks, as one frozen value."""
