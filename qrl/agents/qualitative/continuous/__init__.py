"""`qualitative` on continuous variables: a regression of what each action does, and planning in it."""
