"""FEST: labelled examples in, a few plain-language features and a small model out."""
