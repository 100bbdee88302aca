"""What the families of operators share."""
