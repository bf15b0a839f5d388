"""What recording costs, beside other tools. `part` is the entry."""
