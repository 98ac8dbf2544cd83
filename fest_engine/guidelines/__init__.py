"""A style guide's rules as features, and what labelled data says of each."""
