"""What every operator stands on: registration, checks, the choice of back end, and prepared calls."""
