"""What all other parts rest on: the model, policies, spaces, settings, storage and compiling."""
