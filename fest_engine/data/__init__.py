"""Reading people's files and deciding what each column and row is for."""
